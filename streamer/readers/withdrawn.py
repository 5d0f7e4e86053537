"""What Reddit, and the tables made from it, put in place of a text or an author."""

DELETED = frozenset({"[deleted]", "[deleted by user]"})
"""By the author."""
WITHDRAWN = DELETED | {"[removed]", "[ Removed by Reddit ]", "[ Removed by moderator ]"}
