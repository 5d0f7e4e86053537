"""The entries as they are stored, and each process's copy of them."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec import Struct, msgpack

from streamer.copies.watchlist.change_log import ChangeLog
from streamer.copies.watchlist.keys import ENTRIES, LeadKeys
from streamer.store.journal import State
from streamer.store.kept import Kept
from streamer.store.keys import digest
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import Transaction


class NewEntry(Struct):
    text: str
    label: str = ""
    url: str | None = None
    """Where to read more, such as a fact check."""


class Watched(Struct, gc=False):
    watch_id: str
    text: str
    label: str
    added_at: datetime
    url: str | None = None


class Version(NamedTuple):
    birth: str
    number: int

    @classmethod
    def of(cls, state: State) -> "Version":
        return cls(state.birth, state.watchlist_version)


_decode = msgpack.Decoder(Watched).decode


class EntryBook:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = LeadKeys(store.keys)
        self.kept = Kept(store, ENTRIES)
        self._log = ChangeLog(store.connection, self._keys.entry_changes)
        self._held: tuple[Version, dict[bytes, Watched]] = Version("", 0), {}

    def held(self, state: State, *, locked: bool = False) -> tuple[Version, dict[bytes, Watched]]:
        """By id, the oldest first, as of this state or later. The dict never changes. Say if you hold the lock."""
        wanted, (version, entries) = Version.of(state), self._held
        if version == wanted:
            return version, entries
        changes = version.birth == wanted.birth and self._log.since(version.number)
        if changes and (changes[0] == wanted.number if locked else changes[0] >= wanted.number):
            held = Version(wanted.birth, changes[0]), self._changed(entries, changes[1])
        elif locked or self._store.is_applied(state):
            held = wanted, self._all()
        else:  # a change may be half applied
            held = self._store.transact(lambda transaction: Version.of(transaction.state)), self._all()
        self._held = held
        return held

    def stored(self, watch_ids: Iterable[bytes]) -> dict[bytes, Watched]:
        parts = in_parts([watch_id.hex() for watch_id in watch_ids])
        replies = self._store.connection.run([("HMGET", self._keys.entries, *part) for part in parts])
        return _by_id(_decode(row) for rows in replies for row in rows if row)

    def put(self, transaction: Transaction, given: Sequence[NewEntry]) -> list[Watched]:
        """A text that is there already keeps its label and link, unless new ones are given."""
        spellings = [(digest(entry.text), digest(" ".join(entry.text.split()))) for entry in given]
        before, now = self.stored(watch_id for both in spellings for watch_id in both), datetime.now(UTC)
        after, entries = dict(before), []
        for new, (as_given, tidied) in zip(given, spellings, strict=True):
            watch_id = as_given if as_given in before else tidied
            now += timedelta(microseconds=1)  # keeps a file's order
            old = after.get(watch_id) or Watched(watch_id.hex(), new.text.strip(), "", now)
            label, url = new.label.strip() or old.label, new.url or old.url
            after[watch_id] = Watched(old.watch_id, old.text, label, old.added_at, url)
            entries.append(after[watch_id])
        if changed := [watch_id for watch_id, entry in after.items() if entry != before.get(watch_id)]:
            fields = {watch_id.hex().encode(): msgpack.encode(after[watch_id]) for watch_id in changed}
            transaction.other_writes += self.kept.writes(fields)
            self._note(transaction, changed)
            if self._store.counts().get("posts"):
                self.leave_pending(transaction, [watch_id for watch_id in changed if watch_id not in before])
        return entries

    def delete(self, transaction: Transaction, watch_id: bytes) -> None:
        keys = self._keys
        transaction.other_writes += [
            *self.kept.writes({watch_id.hex().encode(): None}),
            (0, ("HDEL", keys.entry_vectors, watch_id)),
            (0, ("ZREM", keys.pending, watch_id)),
        ]
        self._note(transaction, [watch_id])

    def leave_pending(self, transaction: Transaction, watch_ids: list[bytes]) -> None:
        """Entries whose hits among the stored posts are still to be found or, if they were removed, dropped."""
        if members := [part for one in watch_ids for part in (transaction.state.watchlist_version, one)]:
            transaction.other_writes.append((0, ("ZADD", self._keys.pending, *members)))

    def search_again(self, transaction: Transaction, watch_ids: list[bytes]) -> None:
        self._note(transaction, [])  # or a search that is under way would take them for done
        self.leave_pending(transaction, watch_ids)

    def _note(self, transaction: Transaction, watch_ids: list[bytes]) -> None:
        transaction.state.watchlist_version += 1
        transaction.other_writes += self._log.addition(transaction.state.watchlist_version, watch_ids)

    def _all(self) -> dict[bytes, Watched]:
        entries = map(_decode, self._store.connection.call("HVALS", self._keys.entries))
        return _by_id(sorted(entries, key=lambda entry: (entry.added_at, entry.watch_id)))

    def _changed(self, entries: dict[bytes, Watched], watch_ids: list[bytes]) -> dict[bytes, Watched]:
        if not watch_ids:
            return entries
        present = self.stored(watch_ids)
        entries = entries | present
        for watch_id in set(watch_ids) - present.keys():
            entries.pop(watch_id, None)
        return entries


def _by_id(entries: Iterable[Watched]) -> dict[bytes, Watched]:
    return {bytes.fromhex(entry.watch_id): entry for entry in entries}
