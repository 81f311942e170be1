"""Settings: their schema, their files, and which of them a project is trusted with."""
