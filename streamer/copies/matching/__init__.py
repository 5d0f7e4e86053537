"""Which earlier wordings a wording copies."""
