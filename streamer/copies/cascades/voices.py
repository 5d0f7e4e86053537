"""Tells copies from repeats: of an author's posts in a cascade, the earliest is a copy and the rest repeat it."""

from collections import Counter, defaultdict

from streamer.copies.cascades.members import Mover, Moves, shares_of
from streamer.store.activity import COPIES, REPEATS
from streamer.store.keys import digest_bytes
from streamer.store.rows import IS_AT_HOME, CascadeRow, Voice, member, member_key, member_rank, member_traits, rank_time
from streamer.store.view import Transaction
from streamer.times import MINUTE

Minutes = defaultdict[str, Counter[int]]
"""For each series of the store's activity, the change in each minute."""


class Voices:
    """Keeps the `authors` and `repeats` of cascades' rows. Call `leave`, `fill_vacancies` and `join` in that order."""

    def __init__(self, transaction: Transaction, moves: Moves, minutes: Minutes) -> None:
        self._transaction = transaction
        self._voices = transaction.voices
        self._copies, self._repeats = minutes[COPIES], minutes[REPEATS]
        self._vacant: dict[bytes, CascadeRow] = {}
        self._names = {
            (cascade, post.author): digest_bytes(cascade + post.author.encode())
            for movers in (moves.leaving, moves.joining)
            for cascade, some in movers.items()
            for _, _, post in some
            if post.author is not None
        }
        self._voices.load(self._names.values())

    def leave(self, cascade: bytes, row: CascadeRow, movers: list[Mover]) -> None:
        for entry, key, post in movers:
            if post.author is None:
                _count(self._copies, entry, post.time, 0 if post.role else -1)
                continue
            voice = self._voices[name := self._names[cascade, post.author]]
            if post.role:
                voice.reposts -= 1
            elif voice.first == key:
                voice.first = b""
                _count(self._copies, entry, post.time, -1)
            else:
                self._count_repeat(row, name, voice, entry, -1)
            self._vacant[name] = row

    def fill_vacancies(self) -> None:
        """Where an author's earliest post has left, their next one is no repeat any more."""
        voices = {name: self._voices[name] for name in self._vacant}
        leaderless = [name for name, voice in voices.items() if voice.repeats and not voice.first]
        for name, (entry,) in self._transaction.repeats.members(leaderless, limit=1).items():
            self._count_repeat(self._vacant[name], name, voices[name], entry, -1)
            voices[name].first = member_key(entry)
            _count(self._copies, entry, _time(entry), 1)
        for name, voice in voices.items():
            is_silent = voice == Voice()
            self._vacant[name].authors -= is_silent
            self._voices.put(name, None if is_silent else voice)

    def join(self, cascade: bytes, row: CascadeRow, movers: list[Mover]) -> None:
        """The movers come in order, and are not yet in the row's `latest`."""
        rows, changed, newcomers = self._voices.rows, self._voices.changed, set()
        for entry, key, post in movers:
            if post.author is None:
                _count(self._copies, entry, post.time, 0 if post.role else 1)
                continue
            if (voice := rows[name := self._names[cascade, post.author]]) is None:
                voice = rows[name] = Voice()
                row.authors += 1
            changed[name] = voice
            if post.role:
                voice.reposts += 1
                continue
            if voice.first:
                is_later = post.time > row.latest or voice.first in newcomers
                if is_later or (former := self._entry(cascade, voice.first)) < entry:
                    self._count_repeat(row, name, voice, entry, 1)
                    continue
                _count(self._copies, former, _time(former), -1)
                self._count_repeat(row, name, voice, former, 1)
            voice.first = key
            newcomers.add(key)
            _count(self._copies, entry, post.time, 1)

    def _count_repeat(self, row: CascadeRow, name: bytes, voice: Voice, entry: bytes, change: int) -> None:
        voice.repeats += change
        row.repeats += change
        (self._transaction.repeats.add if change > 0 else self._transaction.repeats.remove)(name, entry)
        _count(self._repeats, entry, _time(entry), change)

    def _entry(self, cascade: bytes, key: bytes) -> bytes:
        post = self._transaction.stored_post(key)
        return member(post, shares_of(post, self._transaction.wordings[post.wording])[cascade])


def _count(minutes: Counter[int], entry: bytes, time: int, change: int) -> None:
    if member_traits(entry) & IS_AT_HOME:
        minutes[time // MINUTE] += change


def _time(entry: bytes) -> int:
    return rank_time(member_rank(entry))
