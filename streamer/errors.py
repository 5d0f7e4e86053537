"""Failures that a user can act on. The command line prints their message and nothing else."""


class StreamerError(Exception):
    """A failure whose message names the cause and, where there is one, the cure."""


class UsageError(StreamerError, ValueError):
    """A setting or argument that cannot be right."""


class StoreUnavailableError(StreamerError):
    """Redis is unreachable, loading or full. The same call may succeed later."""


class StoreMismatchError(StreamerError):
    """The store was made with another format or other settings, or its server would lose data."""


class StoreOutdatedError(StoreMismatchError):
    """The store has an earlier format, and has yet to be upgraded."""


class StoreDamagedError(StreamerError):
    """Some shards hold an older state than others, so the store must be cleared and filled again."""


class StoreBehindError(StreamerError):
    """The store lacks records that came before this batch, as after a restart from an old snapshot."""
