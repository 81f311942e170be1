"""The blocks that need no history: for what only a person may do, and for the commit policy."""
