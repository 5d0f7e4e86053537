"""Which window keys recent commits touched, so that a worker can tell which of its early results still hold."""

import numpy as np

from streamer.compiled import Ints
from streamer.store.store import Store
from streamer.store.view import Transaction

_KEPT_MILLISECONDS = 5_000
_MOST_KEYS = 250_000
_MOST_COMMITS = 500


def record(store: Store, transaction: Transaction, keys: Ints) -> None:
    if len(keys) <= _MOST_KEYS:
        name = store.keys.changes(transaction.commit_number)
        transaction.other_writes.append((0, ("SET", name, keys.astype("<u4").tobytes(), "PX", _KEPT_MILLISECONDS)))


def touched(store: Store, keys: Ints, after_commit: int, through_commit: int) -> Ints | None:
    """The positions of the keys that these commits may have touched; None where that is no longer known."""
    commits = range(after_commit + 1, through_commit + 1)
    if len(commits) > _MOST_COMMITS:
        return None
    logs = store.connection.run([("GET", store.keys.changes(commit)) for commit in commits])
    if None in logs:
        return None
    return np.flatnonzero(np.isin(keys.astype("<u4"), np.frombuffer(b"".join(logs), "<u4")))
