"""The commands on a run: supervising, routing, the built-in agent and workflows."""
