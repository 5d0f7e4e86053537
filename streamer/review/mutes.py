"""Passages and accounts that moderators want to hear no more of. Their posts are traced and stored as before."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, msgpack

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.tracer import Tracer
from streamer.errors import UsageError
from streamer.review import keys
from streamer.review.audit import AuditLog
from streamer.store.kept import Kept
from streamer.store.keys import digest
from streamer.store.rows import PostRow
from streamer.text.folding import SHAPE

_LONGEST_PASSAGE = 10_000
_LONGEST_NAME = 1000
_FEWEST_PAIRS = 3
_MOSTLY = 0.6
_GOOD_PART = 0.25
_MIXER = 1_000_003


class Mute(Struct, omit_defaults=True):
    mute_id: str
    kind: Literal["passage", "account"]
    by: str
    at: datetime
    account: str | None = None
    text: str | None = None
    """Only if a moderator typed it. Of a cascade's passage there are just the hashes."""
    cascade_id: str | None = None
    word_pairs: list[int] = []


class Mutes:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._kept, self._log = Kept(tracer.store, keys.MUTES), AuditLog(tracer.store)

    def all(self) -> list[Mute]:
        """The newest first."""
        mutes = (msgpack.decode(raw, type=Mute) for raw in self._kept.all().values())
        return sorted(mutes, key=lambda mute: mute.at, reverse=True)

    def mute_account(self, name: str, by: str) -> Mute:
        if not 0 < len(plain_name(name)) <= _LONGEST_NAME:
            raise UsageError(f"an account's name takes from 1 to {_LONGEST_NAME:,} characters")
        mute_id = digest(f"account {plain_name(name)}").hex()
        return self._add(Mute(mute_id, "account", by, datetime.now(UTC), account=name.strip()))

    def mute_text(self, text: str, by: str) -> Mute:
        if len(text) > _LONGEST_PASSAGE:
            raise UsageError(f"a passage takes up to {_LONGEST_PASSAGE:,} characters")
        mute = self._passage(text, by)
        if not mute.word_pairs:
            raise UsageError(f"a passage needs {_FEWEST_PAIRS + 1} words or more, or it would mute too much")
        mute.text = text.strip()
        return self._add(mute)

    def mute_cascade(self, cascade_id: str, by: str) -> Mute:
        if not (cascade := Cascades(self._tracer).find(cascade_id)):
            raise UsageError("no cascade has this id: its posts may have expired or been deleted")
        return self._add(self._passage(cascade.text, by, cascade.cascade_id))

    def unmute(self, mute_id: str, by: str) -> bool:
        """False if there is no such mute."""
        if raw := self._kept.get(mute_id.encode()):
            mute = msgpack.decode(raw, type=Mute)
            self._log.change(self._kept, {mute_id.encode(): None}, by, f"unmute {mute.kind}", *_logged(mute))
        return bool(raw)

    def _passage(self, text: str, by: str, cascade_id: str | None = None) -> Mute:
        """Too few words would match too much, so only their cascade is then muted."""
        pairs = sorted(_word_pairs(self._tracer, [text])[0])
        pairs = pairs if len(pairs) >= _FEWEST_PAIRS else []
        mute_id = digest(f"passage {pairs or cascade_id}").hex()
        return Mute(mute_id, "passage", by, datetime.now(UTC), cascade_id=cascade_id, word_pairs=pairs)

    def _add(self, mute: Mute) -> Mute:
        fields = {mute.mute_id.encode(): msgpack.encode(mute)}
        self._log.change(self._kept, fields, mute.by, f"mute {mute.kind}", *_logged(mute))
        return mute


class Muting:
    """What the mutes of one moment cover."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self.mutes = Mutes(tracer).all()
        self.accounts = {plain_name(mute.account) for mute in self.mutes if mute.account}
        self._cascade_ids = {mute.cascade_id for mute in self.mutes}
        self._passages = [set(mute.word_pairs) for mute in self.mutes if mute.word_pairs]

    def covers_posts(self, posts: Sequence[PostRow]) -> list[bool]:
        by_text = self._covers_texts([post.text for post in posts])
        return [
            is_covered or self.covers_account(post.author) or self.covers_account(post.repost_author)
            for post, is_covered in zip(posts, by_text, strict=True)
        ]

    def covers_cascades(self, cascades: Sequence[Cascade]) -> list[bool]:
        """Those of a muted passage, and those that a muted account alone began."""
        by_text = self._covers_texts([cascade.text for cascade in cascades])
        return [
            is_covered or cascade.cascade_id in self._cascade_ids or self.covers_account(originator(cascade))
            for cascade, is_covered in zip(cascades, by_text, strict=True)
        ]

    def covers_account(self, name: str | None) -> bool:
        return name is not None and plain_name(name) in self.accounts

    def named_cascades(self) -> list[Cascade]:
        """Those of the muted passages that can be found without reading every cascade."""
        matches = (match for mute in self.mutes if mute.text for match in self._tracer.search(mute.text))
        named = self._cascade_ids | {match.cascade_id for match in matches}
        found = [cascade for name in named if name and (cascade := Cascades(self._tracer).find(name))]
        return [cascade for cascade, is_covered in zip(found, self.covers_cascades(found), strict=True) if is_covered]

    def _covers_texts(self, texts: list[str]) -> list[bool]:
        if not self._passages or not texts:
            return [False] * len(texts)
        return [any(_covers(muted, pairs) for muted in self._passages) for pairs in _word_pairs(self._tracer, texts)]


def plain_name(account: str) -> str:
    return account.strip().lstrip("@").lower()


def originator(cascade: Cascade) -> str | None:
    if cascade.origin_is_repost:
        return cascade.original_author
    return None if cascade.tied_origins else cascade.origin_author


def _covers(muted: set[int], text: set[int]) -> bool:
    """Most of the text is the passage, or a good part of it is most of the passage. A mere tag line hides nothing."""
    shared = len(muted & text)
    if shared < _FEWEST_PAIRS:
        return False
    return shared >= _MOSTLY * len(text) or (shared >= _MOSTLY * len(muted) and shared >= _GOOD_PART * len(text))


def _word_pairs(tracer: Tracer, texts: list[str]) -> list[set[int]]:
    words = tracer.words(texts)
    shapes = (words.of(text)[:, SHAPE] for text in range(len(texts)))
    return [set((own[:-1] * _MIXER + own[1:]).tolist()) for own in shapes]


def _logged(mute: Mute) -> tuple[str, str]:
    return mute.mute_id, mute.account or mute.text or f"the passage of cascade {mute.cascade_id}"
