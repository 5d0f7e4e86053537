"""What each view shows, as typed records. The API serves them, and the report embeds them. Nothing here knows HTTP."""
