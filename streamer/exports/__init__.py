"""Results as tables and graphs that other tools open."""
