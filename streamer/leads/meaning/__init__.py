"""The optional sentence model, and what it finds."""
