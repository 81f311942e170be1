"""Reads a command and its output, and gives a verdict: pass, fail, inconclusive or not a check."""
