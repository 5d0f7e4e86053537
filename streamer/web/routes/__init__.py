"""The HTTP routes, by subject. Each checks its input and hands over to `answers`."""
