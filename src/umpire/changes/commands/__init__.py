"""What a shell command would write, as far as that can be read without running it."""
