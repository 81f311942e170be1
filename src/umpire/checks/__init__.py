"""Reads a command and its output, and calls it: pass, fail, inconclusive or not a check."""
