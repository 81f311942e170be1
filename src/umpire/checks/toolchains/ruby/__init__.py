"""Ruby's test runners."""
