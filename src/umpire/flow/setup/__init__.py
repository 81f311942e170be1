"""What the settings give a workflow: its team, its ecosystem, and the arms that play its roles."""
