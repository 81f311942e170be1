"""Exports and imports, by which a team shares its dead ends."""
