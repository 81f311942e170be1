"""Finds recorded conversations, plays them through the guard, and sums up what it saw."""
