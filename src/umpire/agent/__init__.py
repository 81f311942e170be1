"""The built-in harness: providers, the loop, tools, permissions and the terminal."""
