"""Every stored post, as columns. Reading again costs Redis only the posts that have changed."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamer.arrays import NONE, Flags, Lookup, are_among, first_places
from streamer.compiled import Ints
from streamer.errors import UsageError
from streamer.store.keys import as_keys, as_numbers, digest
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.study.columns import Labels, are_missing, paired
from streamer.study.scope import Scope

Details = Callable[[list[PostRow]], dict[str, pa.Array]]
"""The further columns that a reader wants."""

PLATFORM = "platform"

_POSTS_PER_PART = 10_000
_KEPT = "kept:"


class Posts:
    """A post is known by its position. In a first reading, they are in the order of time and rank."""

    def __init__(self, parts: list[pa.Table]) -> None:
        self.parts = parts
        self.table = pa.concat_tables(parts, promote_options="default")
        self.keys: Ints = self.table["key"].to_numpy()
        self.times: Ints = self.table["time"].to_numpy()
        self.is_repost: Flags = self.table["is_repost"].to_numpy()
        self.is_timed: Flags = self.table["is_timed"].to_numpy()
        self.authors = Labels(self.table["author"])
        self.columns = {
            name.removeprefix(_KEPT): Labels(self.table[name])
            for name in sorted(self.table.column_names)
            if name.startswith(_KEPT)
        }
        """The kept columns, and the platform where there are several."""
        if len(platforms := Labels(self.table[PLATFORM])) + (NONE in platforms.codes) > 1:
            self.columns.setdefault(PLATFORM, platforms)
        self._platforms = platforms

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _by_key(self) -> Lookup:
        return Lookup(self.keys, distinct=True)

    def drop(self, details: list[str]) -> None:
        """To free their memory."""
        self.parts, self.table = [part.drop_columns(details) for part in self.parts], self.table.drop_columns(details)

    def find(self, keys: Ints) -> Ints:
        return self._by_key.find(keys)

    def with_ids(self, post_ids: list[str]) -> Ints:
        return self.find(as_numbers(map(digest, post_ids)))

    def column(self, name: str) -> Labels:
        """By its name in any letter case."""
        known = {PLATFORM: self._platforms} | self.columns
        alike = {held.casefold(): labels for held, labels in known.items()} | known
        if (labels := alike.get(name, alike.get(name.casefold()))) is None:
            raise UsageError(f"no post has a value in a kept column {name!r}; there are: {', '.join(known)}")
        return labels

    def within(self, scope: Scope) -> Flags:
        chosen = np.ones(len(self), bool)
        if scope.since is not None:
            chosen &= (self.times >= scope.since) & self.is_timed
        if scope.until is not None:
            chosen &= (self.times < scope.until) & self.is_timed
        for name, value in scope.where:
            labels = self.column(name)
            code = labels.code(value)
            chosen &= (labels.codes == code) & (code != NONE or not value)
        return chosen


def read_posts(store: Store, details: Details, earlier: Posts | None = None) -> Posts:
    keys, times = _standing(store)
    parts, missing = [], np.ones(len(keys), bool)
    if earlier:
        kept = _unchanged(earlier, keys, times)
        parts, missing = _only(earlier.parts, kept), are_missing(keys, earlier.keys[kept])
    for rows in _in_order(store, keys[missing], times[missing]):
        part = _as_columns(rows, details)
        if parts and len(parts[-1]) + len(part) <= _POSTS_PER_PART:
            part = pa.concat_tables([parts.pop(), part], promote_options="default").combine_chunks()
        parts.append(part)
    return Posts(parts or [_as_columns({}, details)])


def posts_of(rows: dict[bytes, PostRow]) -> Posts:
    return Posts([_as_columns(rows, lambda posts: {})])


def _standing(store: Store) -> tuple[Ints, Ints]:
    """The keys and times of the timeline, without the deleted. An edited post has several."""
    entries, deleted = (timeline.between(None, None)[0] for timeline in (store.timeline, store.deletions))
    keys = np.ascontiguousarray(entries["key"]).view("<i8")
    kept = ~are_among(keys, np.ascontiguousarray(deleted["key"]).view("<i8"))
    return keys[kept], entries["time"][kept]


def _unchanged(earlier: Posts, keys: Ints, times: Ints) -> Flags:
    """Those of the posts read earlier that the timeline shows no cause to read again."""
    entries, held = paired(keys, times), paired(earlier.keys, earlier.times)
    ordered = np.sort(entries)
    # An edit that changes no word enters the timeline again at the same time.
    fresh = keys[are_missing(entries, held) | are_among(entries, ordered[1:][ordered[1:] == ordered[:-1]])]
    changed = are_missing(held, entries) | are_among(earlier.keys, fresh)
    # A repost follows its original, and loses the words of one that is deleted.
    originals, wordings = (earlier.table[name].to_numpy() for name in ("repost_of", "wording"))
    follows = are_among(originals, np.append(fresh, earlier.keys[changed])) | are_among(wordings, wordings[changed])
    unchanged: Flags = ~changed & ~(follows & earlier.is_repost)
    return unchanged


def _in_order(store: Store, keys: Ints, times: Ints) -> Iterator[dict[bytes, PostRow]]:
    latest = len(keys) - 1 - first_places(keys[::-1])[::-1]
    keys, times, start = keys[latest], times[latest], 0
    while start < len(keys):
        # A part ends between two instants, since the timeline does not know the order within one.
        end = int(times.searchsorted(times[min(start + _POSTS_PER_PART, len(keys)) - 1], "right"))
        rows = store.view().load_posts(as_keys(keys[start:end]))
        yield dict(sorted(rows.items(), key=lambda item: item[1].rank))
        start = end


def _only(parts: list[pa.Table], kept: Flags) -> list[pa.Table]:
    masks = np.split(kept, np.cumsum([len(part) for part in parts])[:-1])
    return [part if mask.all() else part.filter(mask) for part, mask in zip(parts, masks, strict=True) if mask.any()]


def _as_columns(by_key: dict[bytes, PostRow], details: Details) -> pa.Table:
    rows = list(by_key.values())
    columns = {
        "key": pa.array(as_numbers(by_key)),
        "time": pa.array([post.time for post in rows], pa.int64()),
        "is_timed": pa.array([post.timed for post in rows], pa.bool_()),
        "is_repost": pa.array([post.role > 0 for post in rows], pa.bool_()),
        "wording": pa.array(as_numbers([post.wording for post in rows])),
        "author": texts([post.author for post in rows]),
        "repost_of": pa.array(as_numbers([digest(post.repost_of) if post.repost_of else bytes(8) for post in rows])),
        "repost_author": texts([post.repost_author for post in rows]),
        PLATFORM: texts([post.platform for post in rows]),
    }
    fields = [post.columns or {} for post in rows]
    for name in set().union(*fields):
        values = texts([kept.get(name) for kept in fields])
        columns[_KEPT + name] = pc.if_else(pc.equal(values, ""), None, values)
    return pa.table(columns | details(rows))


def texts(values: list[str | None]) -> pa.Array:
    return pa.array(values, pa.string())
