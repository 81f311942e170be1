"""The work of each type of step."""
