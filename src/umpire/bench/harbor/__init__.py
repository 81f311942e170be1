"""Tasks and trajectories in the formats of Harbor, a framework for benchmarks of agents."""
