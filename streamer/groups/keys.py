"""The groups' Redis keys, and what ends each. None holds a name or a text: only digests, times and numbers.

A refresh replaces them all, so what a deleted or expired post or account left here goes with the next one.
"""

GROUPS = b"groups"  # a hash of short rows by id: a row goes when its group is no longer found
EVIDENCE = b"groups:evidence"  # a hash by id: goes with the group's row
MEMBERS = b"groups:members"  # a hash of ids by account: an entry goes when the account is in no group
REFRESH = b"groups:refresh"  # fixed size
KNOWN = b"groups:known"  # a hash of each id's accounts: goes when fewer than two of them have a post left

DUTY = "groups"
