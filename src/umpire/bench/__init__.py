"""Scenarios, and matrices of trials on them."""
