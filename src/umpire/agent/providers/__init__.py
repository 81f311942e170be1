"""Speaks to models: one module for each protocol, over one transport."""
