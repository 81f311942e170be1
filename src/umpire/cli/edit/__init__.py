"""The commands on an edit: the guard, its ledger, and `scan`."""
