"""The kinds of failure, how a provider's error is typed, when to try again, and the envelope of a result."""
