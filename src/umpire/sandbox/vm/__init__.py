"""Territories that are virtual machines."""
