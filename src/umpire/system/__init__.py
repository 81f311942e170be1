"""What any program needs from the machine: processes, git, SQLite, paths and redaction."""
