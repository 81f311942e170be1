"""Territories, and the credential proxy that is their only way out."""
