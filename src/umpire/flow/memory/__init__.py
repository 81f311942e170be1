"""What `store` steps have learnt about an ecosystem."""
