"""What every reader uses: prepared output, paths, messages, and the report that it fills in."""
