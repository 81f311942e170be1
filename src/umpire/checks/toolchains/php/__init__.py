"""PHP's test runners."""
