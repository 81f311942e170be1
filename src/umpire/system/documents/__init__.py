"""Reading the JSON and TOML files that people write."""
