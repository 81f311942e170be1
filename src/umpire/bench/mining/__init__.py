"""Makes scenarios from the commits of a repository."""
