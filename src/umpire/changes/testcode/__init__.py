"""Reads tests as code: finds a test by its name, lists its assertions, and tells how an edit bent it."""
