"""The ledger: what the guard keeps between calls."""
