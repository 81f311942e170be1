"""Turns an event into what it means for a project's files: from the disk and git, or from a transcript alone."""
