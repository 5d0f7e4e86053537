"""All shared state, in Redis."""
