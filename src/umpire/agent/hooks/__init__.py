"""The user's hooks: shell commands that get an event as JSON on their input."""
