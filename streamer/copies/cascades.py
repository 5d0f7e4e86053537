"""Cascades as users read them: who had a passage first, who took which wording from whom, and how it grew."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from msgspec import Struct

from streamer.copies.tracer import Tracer
from streamer.events import Kind, Match
from streamer.store.keys import CASCADES_BY_LATEST, CASCADES_BY_SIZE
from streamer.store.rows import CascadeRow, MergedInto, PostRow, member_is_repost, member_key, rank
from streamer.store.view import View
from streamer.times import to_datetime

Order = Literal["size", "latest"]

_LISTINGS = {"size": CASCADES_BY_SIZE, "latest": CASCADES_BY_LATEST}
_PAGE = 1000


class Cascade(Struct):
    """`size` is the origin, plus `copies`, `repeats` and `reposts`."""

    cascade_id: str
    text: str
    """The passage, as the earliest post seen has it."""
    origin_id: str
    origin_author: str | None
    first_at: datetime | None
    last_at: datetime | None
    size: int
    copies: int
    repeats: int
    """Posts by an author who had already posted the passage."""
    reposts: int
    authors: int
    variants: int


class Member(Struct):
    """A post in a cascade. Its match is its edge in the tree; the origin has none."""

    post_id: str
    author: str | None
    at: datetime | None
    text: str
    variant_id: str
    kind: Kind | None
    match: Match | None


class Cascades:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._store = tracer.store

    def find(self, cascade_id: str) -> Cascade | None:
        """Also by the id of a cascade that has since merged into it."""
        try:
            key = bytes.fromhex(cascade_id)
        except ValueError:
            return None
        view = self._store.view()
        row = view.cascades.get(key) if key else None
        return next(
            iter(self.summaries(view, [row.cascade if isinstance(row, MergedInto) else key] if row else [])), None
        )

    def listed(self, order: Order = "size", page: int = _PAGE) -> Iterator[Cascade]:
        """Every cascade of two posts or more, the largest or the most recently active first."""
        name, bound = self._store.view().listings.name(_LISTINGS[order]), b"+"
        while entries := self._store.connection.call("ZREVRANGEBYLEX", name, bound, "-", "LIMIT", 0, page):
            yield from self.summaries(self._store.view(), [entry[-8:] for entry in entries])
            bound = b"(" + entries[-1]

    def count(self) -> int:
        return int(self._store.connection.call("ZCARD", self._store.view().listings.name(CASCADES_BY_SIZE)))

    def summaries(self, view: View, keys: list[bytes]) -> list[Cascade]:
        view.cascades.load(keys)
        rows = {key: row for key in keys if (row := view.cascade(key))}
        posts = view.load_posts(member_key(row.origin) for row in rows.values())
        origins = {key: post for key, row in rows.items() if (post := posts.get(member_key(row.origin)))}
        passages = self._tracer.passages(view, origins)
        return [_summary(key, rows[key], origin, passages[key]) for key, origin in origins.items()]

    def members(self, cascade_ids: list[str], limit: int | None = None) -> dict[str, list[Member]]:
        """Each cascade's posts, or its first few: the origin, then by time, with reposts by id last."""
        view = self._store.view()
        groups = view.cascade_posts.members(map(bytes.fromhex, cascade_ids), limit)
        keys = {key.hex(): [member_key(entry) for entry in entries] for key, entries in groups.items()}
        posts = view.load_posts(key for held in keys.values() for key in held)
        events = {event.post_id: event for event in self._tracer.events(view, posts.values())}

        def described(cascade_id: str, post: PostRow) -> Member:
            event = events.get(post.id)
            match = next((match for match in event.matches if match.cascade_id == cascade_id), None) if event else None
            kind = event.kind if event and match else None
            return Member(post.id, post.author, post.moment, post.text, post.variant.hex(), kind, match)

        return {name: [described(name, posts[key]) for key in held if key in posts] for name, held in keys.items()}

    def sizes_at(self, cascade_ids: list[str], times: list[int]) -> dict[str, list[int]]:
        """How many posts each cascade had before each of these times. The cost does not depend on its size."""
        group = self._store.view().cascade_posts
        counts = iter(
            self._store.connection.run(
                [
                    ("ZLEXCOUNT", group.name(bytes.fromhex(name)), b"[" + part, b"(" + part + rank(time, ""))
                    for name in cascade_ids
                    for time in times
                    for part in (b"\0", b"\1")
                ]
            )
        )
        return {name: [next(counts) + next(counts) for _ in times] for name in cascade_ids}


def _summary(key: bytes, row: CascadeRow, origin: PostRow, passage: str) -> Cascade:
    reposts = row.reposts - member_is_repost(row.origin)
    return Cascade(
        cascade_id=key.hex(),
        text=passage,
        origin_id=origin.id,
        origin_author=origin.author,
        first_at=origin.moment,
        last_at=to_datetime(row.latest) if origin.timed else None,
        size=row.posts,
        copies=row.posts - 1 - reposts - row.repeats,
        repeats=row.repeats,
        reposts=reposts,
        authors=row.authors,
        variants=row.variants,
    )
