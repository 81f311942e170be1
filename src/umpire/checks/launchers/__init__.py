"""Programs that start checks for others: task runners, workspace tools, scripts and containers."""
