"""From links to cascades, their counts and their events."""
