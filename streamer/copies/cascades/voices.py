"""Tells copies from repeats: of an author's posts in a cascade, the earliest is a copy and the rest repeat it."""

from collections import Counter, defaultdict
from collections.abc import Container
from itertools import chain

from streamer.copies.cascades.members import Mover, Moves, shares_of
from streamer.store.activity import COPIES, REPEATS
from streamer.store.keys import KEY_BYTES, author_digest
from streamer.store.rows import IS_AT_HOME, CascadeRow, Voice, member, member_key, member_rank, member_traits, rank_time
from streamer.store.view import Transaction
from streamer.times import MINUTE

Minutes = defaultdict[str, Counter[int]]
"""For each series of the store's activity, the change in each minute."""


class Voices:
    """Keeps the `authors` and `repeats` of cascades' rows. Call `leave`, `fill_vacancies` and `join` in that order."""

    def __init__(self, transaction: Transaction, moves: Moves, new: Container[bytes], minutes: Minutes) -> None:
        """The cascades that are `new` have no voices yet."""
        self._transaction = transaction
        self._copies, self._repeats = minutes[COPIES], minutes[REPEATS]
        self._vacated: dict[tuple[bytes, bytes], CascadeRow] = {}
        authors: defaultdict[bytes, set[str | None]] = defaultdict(set)
        for cascade, movers in chain(moves.leaving.items(), moves.joining.items()):
            authors[cascade].update([post.author for _, _, post in movers])
        self._names = {name: author_digest(name) for name in set().union(*authors.values()) if name is not None}
        wanted = {key: [self._names[name] for name in names if name is not None] for key, names in authors.items()}
        self._voices = transaction.voices.take(wanted, new)

    def leave(self, cascade: bytes, row: CascadeRow, movers: list[Mover]) -> None:
        for entry, key, post in movers:
            if post.author is None or (voice := self._voices[cascade][name := self._names[post.author]]) is None:
                _count(self._copies, entry, post.time, 0 if post.role else -1)
                continue
            if post.role:
                voice.reposts -= 1
            elif voice.first == key:
                voice.first = b""
                _count(self._copies, entry, post.time, -1)
            else:
                self._count_repeat(row, cascade, name, voice, entry, -1)
            self._vacated[cascade, name] = row

    def fill_vacancies(self) -> None:
        """Where an author's earliest post has left, their next one is no repeat any more."""
        voices = {(key, name): voice for key, name in self._vacated if (voice := self._voices[key][name])}
        vacant = {_group(*place): place for place, voice in voices.items() if voice.repeats and not voice.first}
        for group, (entry,) in self._transaction.repeats.members(vacant, limit=1).items():
            place = vacant[group]
            self._count_repeat(self._vacated[place], *place, voices[place], entry, -1)
            voices[place].first = member_key(entry)
            _count(self._copies, entry, _time(entry), 1)
        for (cascade, name), voice in voices.items():
            if voice == Voice():
                self._voices[cascade][name] = None
                self._vacated[cascade, name].authors -= 1

    def join(self, cascade: bytes, row: CascadeRow, movers: list[Mover]) -> None:
        """The movers come in order, and are not yet in the row's `latest`."""
        voices, newcomers = self._voices[cascade], set()
        for entry, key, post in movers:
            if post.author is None:
                _count(self._copies, entry, post.time, 0 if post.role else 1)
                continue
            if (voice := voices[name := self._names[post.author]]) is None:
                voice = voices[name] = Voice()
                row.authors += 1
            if post.role:
                voice.reposts += 1
                continue
            if voice.first:
                is_later = post.time > row.latest or voice.first in newcomers
                if is_later or (former := self._entry(cascade, voice.first)) < entry:
                    self._count_repeat(row, cascade, name, voice, entry, 1)
                    continue
                _count(self._copies, former, _time(former), -1)
                self._count_repeat(row, cascade, name, voice, former, 1)
            voice.first = key
            newcomers.add(key)
            _count(self._copies, entry, post.time, 1)

    def _count_repeat(
        self, row: CascadeRow, cascade: bytes, name: bytes, voice: Voice, entry: bytes, change: int
    ) -> None:
        voice.repeats += change
        row.repeats += change
        groups = self._transaction.repeats
        (groups.add if change > 0 else groups.remove)(_group(cascade, name), entry)
        _count(self._repeats, entry, _time(entry), change)

    def _entry(self, cascade: bytes, key: bytes) -> bytes:
        post = self._transaction.stored_post(key)
        return member(post, shares_of(post, self._transaction.wordings[post.wording])[cascade])


def _group(cascade: bytes, author: bytes) -> bytes:
    """The owner of an author's repeats in a cascade."""
    return (int.from_bytes(cascade) ^ int.from_bytes(author)).to_bytes(KEY_BYTES)


def _count(minutes: Counter[int], entry: bytes, time: int, change: int) -> None:
    if member_traits(entry) & IS_AT_HOME:
        minutes[time // MINUTE] += change


def _time(entry: bytes) -> int:
    return rank_time(member_rank(entry))
