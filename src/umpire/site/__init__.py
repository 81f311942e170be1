"""Static pages from stored evidence."""
