"""The kinds of failure, how to classify a provider's error, when to try again, and the envelope of a result."""
