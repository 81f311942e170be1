"""The files that a run works on: what they hold, what keeps them safe, and the worktree."""
