"""The guard: remembers fixes that failed, and rules on the next one. It knows no harness."""
