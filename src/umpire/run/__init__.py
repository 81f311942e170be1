"""Supervises one task: launch, verify, grade, fail over."""
