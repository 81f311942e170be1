"""Workflows of commands, queries and edits."""
