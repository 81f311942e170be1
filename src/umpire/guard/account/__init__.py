"""Whose failure it is, which tests were bent, and what state the work is in."""
