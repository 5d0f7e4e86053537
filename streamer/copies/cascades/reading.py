"""Cascades as users read them: who had a passage first, who took which wording from whom, and how it grew."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from streamer.copies.cascades.counts import listing_entries
from streamer.copies.matching.templates import is_template
from streamer.copies.tracer import Tracer
from streamer.store.keys import CASCADES_BY_LATEST, CASCADES_BY_SIZE
from streamer.store.rows import (
    CascadeRow,
    MergedInto,
    PostRow,
    member_is_repost,
    member_key,
    member_rank,
    rank,
    rank_time,
)
from streamer.store.tables import in_parts
from streamer.store.view import View
from streamer.times import to_datetime

Order = Literal["size", "latest"]
Spread = Literal["copied", "edited", "reposted", "repeated", "disputed"]

_LISTINGS: dict[Order, bytes] = {"size": CASCADES_BY_SIZE, "latest": CASCADES_BY_LATEST}
_PARTS = b"\0", b"\1"  # of a group: see `rows.member`
_PAGE = 1000
_CONTENDERS = 300
_SPARE_FOR_TEMPLATES = 8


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
    origin_is_repost: bool
    """Then the original is outside the data, and `origin_author` only passed it on."""
    original_author: str | None
    """Who wrote that original, where the repost says so."""
    tied_origins: int
    """How many accounts posted it at the first instant, if several did. The origin is then just one of their posts."""
    disputes: int
    """A lead: posts whose own words seem to deny, correct or negate the passage."""
    is_template: bool
    """It looks like a form that an app fills in, and not like a text that people pass on."""

    @property
    def begun_by(self) -> str:
        """In a few words, for people."""
        if self.origin_is_repost:
            return f"{self.original_author} (outside the data)" if self.original_author else "outside the data"
        return f"{self.tied_origins} tied" if self.tied_origins else self.origin_author or "-"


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

    def listed(self, page: int = _PAGE) -> Iterator[Cascade]:
        """Every cascade of two posts or more, the largest first, and templates last."""
        after, templates = None, list[Cascade]()
        while entries := self._entries("size", after, page):
            found = self.summaries(self._store.view(), [entry[-8:] for entry in entries])
            yield from (cascade for cascade in found if not cascade.is_template)
            templates += (cascade for cascade in found if cascade.is_template)
            after = entries[-1]
        yield from templates

    def growing(self, since: int, limit: int) -> list[tuple[Cascade, int]]:
        """Those that gained most posts since then, and how many, of the largest and the most recently active."""
        view = self._store.view()
        keys = [entry[-8:] for order in _LISTINGS for entry in self._entries(order, None, _CONTENDERS)]
        view.cascades.load(keys)
        rows = {key.hex(): row for key in keys if (row := view.cascade(key)) and row.posts > 1 and row.latest >= since}
        before = self.sizes_at([name for name, row in rows.items() if _first_time(row) < since], [since])
        gains = {name: row.posts - before.get(name, [1])[0] for name, row in rows.items()}
        grown = sorted((name for name in gains if gains[name] > 0), key=lambda name: -gains[name])
        return [(one, gains[one.cascade_id]) for one in self._leading(view, list(map(bytes.fromhex, grown)), limit)]

    def most_copied(self, count: int) -> list[Cascade]:
        """Of all that have a copy, with templates after the rest."""
        view = self._store.view()
        ranked = {
            (copies, row.posts, key)
            for key, row in view.cascades.scan()
            if isinstance(row, CascadeRow) and (copies := _shares(row)[0]) > 0
        }
        return self._leading(view, [key for _, _, key in sorted(ranked, reverse=True)], count)

    def templates(self, rows: Mapping[bytes, CascadeRow]) -> set[bytes]:
        """Those of these cascades that are."""
        found: set[bytes] = set()
        # Posts of one time are stored together.
        for keys in in_parts(sorted(rows, key=lambda key: rows[key].origin)):
            view = self._store.view()
            passages = self._tracer.passages(view, _origins(view, {key: rows[key] for key in keys}))
            found |= {key for key, passage in passages.items() if is_template(rows[key], passage)}
        return found

    def begun_by(self, view: View, posts: Collection[PostRow]) -> dict[str, str]:
        """For those of these posts that are an origin, by id, the largest cascade that each began."""
        view.wordings.load(post.wording for post in posts)
        roots = [
            (post, root.cascade) for post in posts if (row := view.wordings.get(post.wording)) for root in row.roots
        ]
        view.cascades.load(key for _, key in roots)
        sized = [(begun.posts, post.id, key.hex()) for post, key in roots if (begun := view.cascade(key))]
        return {post_id: cascade_id for size, post_id, cascade_id in sorted(sized) if size > 1}

    def count(self, since: int | None = None) -> int:
        """All, or those with a post at or after a time."""
        name = self._store.view().listings.name(CASCADES_BY_LATEST)
        low = b"-" if since is None else b"[" + listing_entries(b"", 0, since)[CASCADES_BY_LATEST]
        return int(self._store.connection.call("ZLEXCOUNT", name, low, "+"))

    def summaries(self, view: View, keys: list[bytes]) -> list[Cascade]:
        view.cascades.load(keys)
        rows = {key: row for key in keys if (row := view.cascade(key))}
        origins = _origins(view, rows)
        passages = self._tracer.passages(view, origins)
        ties = self._ties(view, {key: origin for key, origin in origins.items() if not origin.role})
        return [_summary(key, rows[key], origin, passages[key], ties.get(key, 0)) for key, origin in origins.items()]

    def sizes_at(self, cascade_ids: list[str], times: list[int]) -> dict[str, list[int]]:
        """How many posts each cascade had before each of these times. The cost does not depend on its size."""
        group = self._store.view().cascade_posts
        counts = iter(
            self._store.connection.run(
                [
                    ("ZLEXCOUNT", group.name(bytes.fromhex(name)), b"[" + part, b"(" + part + rank(time, ""))
                    for name in cascade_ids
                    for time in times
                    for part in _PARTS
                ]
            )
        )
        return {name: [next(counts) + next(counts) for _ in times] for name in cascade_ids}

    def _leading(self, view: View, ranked: list[bytes], count: int) -> list[Cascade]:
        """The first few, with templates after the rest. Only as many are read as that takes."""
        chosen: list[Cascade] = []
        for part in in_parts(ranked, count + _SPARE_FOR_TEMPLATES):
            chosen += self.summaries(view, part)
            if sum(not cascade.is_template for cascade in chosen) >= count:
                break
        return sorted(chosen, key=lambda cascade: cascade.is_template)[:count]

    def _ties(self, view: View, origins: dict[bytes, PostRow]) -> dict[bytes, int]:
        """For the cascades that several accounts began at one instant, how many. An authorless post counts as one."""
        part, name = _PARTS[0], view.cascade_posts.name
        instants = self._store.connection.run(
            [
                ("ZRANGEBYLEX", name(key), "-", b"(" + part + rank(origin.time + 1, ""))
                for key, origin in origins.items()
            ]
        )
        firsts = {
            key: [member_key(entry) for entry in entries if not member_is_repost(entry)]
            for key, entries in zip(origins, instants, strict=True)
            if len(entries) > 1
        }
        posts = view.load_posts(key for keys in firsts.values() for key in keys)
        accounts = {
            cascade: {posts[key].author or key for key in keys if key in posts} for cascade, keys in firsts.items()
        }
        return {cascade: len(tied) for cascade, tied in accounts.items() if len(tied) > 1}

    def _entries(self, order: Order, after: bytes | None, limit: int) -> list[bytes]:
        name, high = self._store.view().listings.name(_LISTINGS[order]), b"+" if after is None else b"(" + after
        entries: list[bytes] = self._store.connection.call("ZREVRANGEBYLEX", name, high, "-", "LIMIT", 0, limit)
        return entries


def _origins(view: View, rows: Mapping[bytes, CascadeRow]) -> dict[bytes, PostRow]:
    keys = {cascade: member_key(row.origin) for cascade, row in rows.items()}
    posts = view.load_posts(keys.values())
    return {cascade: posts[key] for cascade, key in keys.items() if key in posts}


def _first_time(row: CascadeRow) -> int:
    return rank_time(member_rank(row.origin))


def _shares(row: CascadeRow) -> tuple[int, int]:
    """The copies and the reposts. The origin is neither, even where it is a repost of something unseen."""
    reposts = row.reposts - member_is_repost(row.origin)
    return row.posts - 1 - reposts - row.repeats, reposts


def _summary(key: bytes, row: CascadeRow, origin: PostRow, passage: str, tied: int) -> Cascade:
    copies, reposts = _shares(row)
    return Cascade(
        cascade_id=key.hex(),
        text=passage,
        origin_id=origin.id,
        origin_author=origin.author,
        first_at=origin.moment,
        last_at=to_datetime(row.latest) if origin.timed else None,
        size=row.posts,
        copies=copies,
        repeats=row.repeats,
        reposts=reposts,
        authors=row.authors,
        variants=row.wordings,
        origin_is_repost=bool(origin.role),
        original_author=origin.repost_author if origin.role else None,
        tied_origins=tied,
        disputes=row.disputes,
        is_template=is_template(row, passage),
    )
