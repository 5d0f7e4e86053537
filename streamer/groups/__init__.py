"""Accounts that act together: the groups that chance does not explain, and the networks of a fixed interval."""
