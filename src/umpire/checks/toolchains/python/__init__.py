"""Python's test runners, type checkers and linters."""
