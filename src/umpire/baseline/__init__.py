"""Runs a check on another version of a project's files, and leaves the working tree, index and stash alone."""
