"""What it takes to run any harness headless, and to read how it ended."""
