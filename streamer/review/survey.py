"""Measures the things that alerts are about: cascades, watched texts, topics and groups."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from streamer.compiled import Ints
from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.groups.storage import Saved
from streamer.review.mutes import Muting
from streamer.review.schema import Kind, Subject
from streamer.store.keys import CASCADES_BY_SIZE, KEY_BYTES, as_keys
from streamer.store.rows import IS_DISPUTING, member_key, member_rank, member_traits, rank_key, rank_time
from streamer.store.tables import in_parts
from streamer.times import HOUR
from streamer.topics.live.rolls import as_bytes, in_time_order
from streamer.topics.live.storage import TopicStorage

HITS_READ = 1000

_ANCHORS = 8
_MARKS = 48
_EXAMPLES = 3
_SAMPLED = 25
_CASCADES_PER_READ = 200
_NEVER = 1 << 61

Name = tuple[Kind, str]


class Measured(NamedTuple):
    subject: Subject
    marks: list[bytes]
    """More of what its anchors are the first of."""


class Listing(NamedTuple):
    versions: dict[Name, int]
    """Whatever may deserve an alert, with a number that changes when it does."""
    successors: dict[Name, Name]
    """Topics and groups that have merged into others."""


class Survey:
    def __init__(self, tracer: Tracer, muting: Muting) -> None:
        self._tracer, self._store, self._muting = tracer, tracer.store, muting
        state = tracer.store.state()
        self.since = state.newest - HOUR if state.timed and state.newest is not None else _NEVER
        """Posts from this time on are recent."""

    def listing(self, least_posts: int) -> Listing:
        store, saved, hits = self._store, Saved(self._store), self._tracer.watchlist.hits
        by_size = store.view().listings.name(CASCADES_BY_SIZE)
        large = store.connection.call("ZRANGEBYLEX", by_size, b"[" + least_posts.to_bytes(4), "+")
        watched = self._tracer.watchlist.by_id().keys() & hits.most_hit()
        topics = list(TopicStorage(store).ordered_rows("size"))
        versions: dict[Name, int] = {
            **{("cascade", entry[-KEY_BYTES:].hex()): int.from_bytes(entry[:-KEY_BYTES]) for entry in large},
            **{("watchlist", key.hex()): count for key, count in hits.counts(watched).items()},
            **{("topic", row.key.hex()): row.tally.posts for row in topics if not row.merged_into},
            **{("group", group_id): row.checksum for group_id, row in saved.rows().items()},
        }
        successors: dict[Name, Name] = {
            **{("topic", row.key.hex()): ("topic", row.merged_into.hex()) for row in topics if row.merged_into},
            **{("group", name): ("group", one.successor) for name, one in saved.known().items() if one.successor},
        }
        return Listing(versions, successors)

    def measure(self, names: list[Name]) -> Iterator[Measured]:
        ids = defaultdict(list)
        for kind, subject_id in names:
            ids[kind].append(subject_id)
        for part in in_parts(ids["cascade"], _CASCADES_PER_READ):
            yield from self.cascades(part)
        yield from self.watched(ids["watchlist"])
        yield from self.topics(ids["topic"])
        yield from self.groups(ids["group"])

    def cascades(self, ids: list[str]) -> Iterator[Measured]:
        view, reader = self._store.view(), Cascades(self._tracer)
        cascades = reader.summaries(view, list(map(bytes.fromhex, ids)))
        rows = {one.cascade_id: row for one in cascades if (row := view.cascade(bytes.fromhex(one.cascade_id)))}
        firsts = view.cascade_posts.members(map(bytes.fromhex, rows), _MARKS)
        older = reader.sizes_at([name for name, row in rows.items() if row.latest >= self.since], [self.since])
        for cascade, is_muted in zip(cascades, self._muting.covers_cascades(cascades), strict=True):
            row, members = rows[cascade.cascade_id], firsts[bytes.fromhex(cascade.cascade_id)]
            disputing = [member for member in members[_EXAMPLES - 1 :] if member_traits(member) & IS_DISPUTING]
            shown = (members[: _EXAMPLES - 1] + disputing + members[_EXAMPLES - 1 :])[:_EXAMPLES]
            marks = list(map(member_key, members))
            subject = Subject(
                kind="cascade",
                id=cascade.cascade_id,
                posts=row.posts,
                accounts=row.authors,
                recent=max(0, row.posts - older.get(cascade.cascade_id, [row.posts])[0]),
                first=rank_time(member_rank(row.origin)),
                latest=row.latest,
                anchors=b"".join(marks[:_ANCHORS]),
                examples=b"".join(map(member_key, shown)),
                is_muted=is_muted,
                is_template=cascade.is_template,
            )
            yield Measured(subject, marks)

    def watched(self, ids: list[str]) -> Iterator[Measured]:
        """Accounts are counted among the latest hits only, and muted hits are left out."""
        hits = self._tracer.watchlist.hits
        for key in map(bytes.fromhex, ids):
            latest = [hit.post for hit in islice(hits.listed(key, newest_first=True), HITS_READ)]
            if not latest or not (earliest := next(hits.listed(key, page=1), None)):
                continue
            heard = [post for post, muted in zip(latest, self._muting.covers_posts(latest), strict=True) if not muted]
            posts, recent = hits.between([(None, None), (self.since, None)], key)
            counted = heard or latest
            subject = Subject(
                kind="watchlist",
                id=key.hex(),
                posts=posts - len(latest) + len(counted),
                accounts=len({post.author for post in counted} - {None}),
                recent=recent if len(counted) == len(latest) else sum(post.time >= self.since for post in counted),
                first=earliest.post.time,
                latest=counted[0].time,
                anchors=b"",
                examples=b"".join(rank_key(post.rank) for post in counted[:_EXAMPLES]),
                is_muted=not heard,
            )
            yield Measured(subject, [])

    def topics(self, ids: list[str]) -> Iterator[Measured]:
        storage = TopicStorage(self._store)
        for row in storage.rows(list(map(bytes.fromhex, ids))):
            if len(roll := in_time_order(storage.roll(row.key))):
                examples = list(dict.fromkeys([row.tally.first, *row.tally.examples]))
                marks = as_bytes(roll["key"][:_MARKS])
                name: Name = "topic", row.key.hex()
                yield self._crowd(name, row.tally.authors, roll["key"], roll["time"], marks, examples)

    def groups(self, ids: list[str]) -> Iterator[Measured]:
        saved = Saved(self._store)
        for group_id in ids:
            if (row := saved.row(group_id)) and (evidence := saved.evidence(group_id)):
                marks, posts = as_keys(evidence.members["account"]), evidence.posts
                name: Name = "group", group_id
                yield self._crowd(name, row.accounts, posts["key"], posts["time"], marks, row.example_posts)

    def _crowd(
        self, name: Name, accounts: int, keys: Ints, times: Ints, marks: list[bytes], examples: list[bytes]
    ) -> Measured:
        """A topic or a group. It is muted if most of its posts are."""
        covered = []
        if self._muting.mutes:
            sample = self._store.view().load_posts(as_keys(keys[:: -(-len(keys) // _SAMPLED)]))
            covered = self._muting.covers_posts(list(sample.values()))
        subject = Subject(
            *name,
            posts=len(keys),
            accounts=accounts,
            recent=int(np.count_nonzero(times >= self.since)),
            first=int(times.min()),
            latest=int(times.max()),
            anchors=b"".join(marks[:_ANCHORS]),
            examples=b"".join(examples[:_EXAMPLES]),
            is_muted=2 * sum(covered) > len(covered),
        )
        return Measured(subject, marks)


def split_keys(joined: bytes) -> list[bytes]:
    return [joined[start : start + KEY_BYTES] for start in range(0, len(joined), KEY_BYTES)]
