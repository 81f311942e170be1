"""Code as definitions and statements, whatever its layout."""
