"""Users' files and platforms' messages, as records."""
