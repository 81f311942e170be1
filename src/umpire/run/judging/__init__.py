"""Decides what a change has been proven to do."""
