"""Whether a call runs: modes, rules, the hook and the user."""
