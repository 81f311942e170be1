"""Races, their event log and reducer, and seasons."""
