"""Who changed what, and when. Each day is a hash of its own, so a page costs no more as the years pass."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import Struct, msgpack

from streamer.review import keys
from streamer.store.kept import Fields, Kept
from streamer.store.store import Store
from streamer.store.tables import Write, in_parts

OWNER = "owner"
COMMAND_LINE = "command line"

_DAY_CHARACTERS = len("20240301")
_ENTRIES_PER_READ = 500


class AuditEntry(Struct):
    entry_id: str
    """They sort by time."""
    at: datetime
    by: str
    """The name of a token, `owner` or `command line`."""
    action: str
    subject: str
    """The id or the name of what was changed."""
    detail: str


class AuditLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._days = Kept(store, keys.AUDIT_DAYS)

    def record(self, by: str, action: str, subject: str, detail: str = "") -> None:
        self.change(self._days, {}, by, action, subject, detail)

    def change(self, kept: Kept, fields: Fields, by: str, action: str, subject: str, detail: str = "") -> None:
        """Writes the fields and their entry in one commit."""
        writes = [*kept.writes(fields), *self.writes(by, action, subject, detail)]
        self._store.transact(lambda transaction: transaction.other_writes.extend(writes))
        kept.secure()

    def writes(self, by: str, action: str, subject: str, detail: str = "") -> Iterator[Write]:
        now = datetime.now(UTC)
        entry = AuditEntry(f"{now:%Y%m%d%H%M%S%f}{secrets.token_hex(4)}", now, by, action, subject, detail)
        field = entry.entry_id.encode()
        yield from self._days.writes({field[:_DAY_CHARACTERS]: b"1"})
        yield from self._of(field[:_DAY_CHARACTERS]).writes({field: msgpack.encode(entry)})

    def count(self) -> int:
        return sum(self._store.connection.run([("HLEN", self._of(day).key) for day in self._days.all()]))

    def entries(self, before: str | None = None) -> Iterator[AuditEntry]:
        """The newest first."""
        call, bound = self._store.connection.call, (before or "~").encode()
        for day in sorted((day for day in self._days.all() if day <= bound), reverse=True):
            key = self._of(day).key
            fields = sorted((field for field in call("HKEYS", key) if field < bound), reverse=True)
            for part in in_parts(fields, _ENTRIES_PER_READ):
                yield from (msgpack.decode(raw, type=AuditEntry) for raw in call("HMGET", key, *part) if raw)

    def _of(self, day: bytes) -> Kept:
        return Kept(self._store, keys.audit_of(day))
