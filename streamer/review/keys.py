"""The desk's keys, and what ends each."""

# Worked out from the posts.
RAISED = b"review:raised"  # an alert goes when its subject does, or falls below the threshold
SILENCED = b"review:silenced"  # replaced whenever it changes
SURVEYS = b"review:surveys"  # one number

# Entered by users.
DECISIONS = b"decisions"  # kept for good
MUTES = b"mutes"  # kept until the user unmutes
TOKENS = b"tokens"  # kept until the user removes one
SETTINGS = b"desk"  # fixed size
AUDIT_DAYS = b"audit"  # kept for good

DUTY = "alerts"


def audit_of(day: bytes) -> bytes:
    """Kept for good."""
    return b"audit-" + day
