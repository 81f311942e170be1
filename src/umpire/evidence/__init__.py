"""Trials as evidence: ours and imported ones, their corrections, and what they add up to."""
