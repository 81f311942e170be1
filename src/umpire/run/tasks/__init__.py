"""Many tasks from one file, each in a worktree of its own."""
