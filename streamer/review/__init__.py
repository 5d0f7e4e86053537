"""The moderators' desk: alerts, decisions, mutes, tokens and the audit log."""
