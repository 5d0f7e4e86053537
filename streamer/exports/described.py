"""A study with what the tables show of each post."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import read_table

from streamer.arrays import NONE, Flags
from streamer.compiled import Ints
from streamer.copies.tracer import Tracer
from streamer.exports.tables import TEXT, TIME, times
from streamer.store.keys import as_keys
from streamer.store.rows import PostRow
from streamer.study.columns import taken
from streamer.study.credit import CREDITED
from streamer.study.posts import texts
from streamer.study.scope import EVERYTHING, Scope
from streamer.study.study import read_study

KINDS = "exact", "near", "partial", "repost"

_VERDICTS = pa.array(["known", "outside_data", "tied"])


class Described:
    """Its methods take positions of posts, and give no value for NONE."""

    def __init__(self, tracer: Tracer, scope: Scope = EVERYTHING) -> None:
        self.tracer, self.scope = tracer, scope
        self.study = read_study(tracer, _details)
        self.chosen = self.study.posts.within(scope)
        self.kinds = np.where(self.study.posts.is_repost, KINDS.index("repost"), NONE)
        """For each post, as a position in KINDS. The copy events fill it in."""

    def ids(self, posts: Ints) -> pa.Array:
        return taken(self._ids, posts)

    def texts(self, posts: Ints) -> pa.Array:
        """Part by part, since Arrow would first copy all the parts into one."""
        parts = self.study.posts.table["text"].chunks
        starts = np.cumsum([0, *map(len, parts)])
        order = np.argsort(posts)
        _, *wanted = np.split(posts[order], posts[order].searchsorted(starts[:-1]))
        found = [
            part.take(rows - start).cast(pa.large_string())
            for part, rows, start in zip(parts, wanted, starts, strict=False)
            if len(rows)
        ]
        return pa.concat_arrays([pa.nulls(int((posts == NONE).sum()), pa.large_string()), *found]).take(
            np.argsort(order)
        )

    def authors(self, posts: Ints) -> pa.Array:
        authors = self.study.posts.authors
        return authors.named(at(authors.codes, posts))

    def times(self, posts: Ints) -> pa.Array:
        return times(self.study.posts.times[posts], self.study.posts.is_timed[posts])

    def kept(self, posts: Ints, prefix: str = "") -> dict[str, pa.Array]:
        columns = self.study.posts.columns
        return {prefix + name: labels.named(at(labels.codes, posts)) for name, labels in columns.items()}

    def repost_authors(self, posts: Ints) -> pa.Array:
        names = self.study.credits.outside_authors
        return names.named(at(names.codes, posts))

    def cascade_ids(self, cascades: Ints) -> pa.Array:
        return taken(self._cascade_ids, cascades)

    def kinds_of(self, posts: Ints) -> pa.Array:
        return taken(pa.array(KINDS), self.kinds[posts])

    def credit(self, rows: Ints) -> dict[str, pa.Array]:
        """Of these credits."""
        credits = self.study.credits
        verdicts, sources = at(credits.verdict, rows), at(credits.source, rows)
        named = credits.outside_authors.named(at(credits.outside_author, rows))
        return {
            "credit": taken(_VERDICTS, verdicts),
            "credited_id": self.ids(sources),
            "credited_author": pc.if_else(verdicts == CREDITED, self.authors(sources), named),
        }

    def drop_details(self) -> None:
        """Once the tables and graphs are written. The texts are most of the memory."""
        self.study.posts.drop(list(_details([])))

    @cached_property
    def _ids(self) -> pa.Array:
        return self.study.posts.table["id"].combine_chunks()

    @cached_property
    def _cascade_ids(self) -> pa.Array:
        return pa.array([key.hex() for key in as_keys(self.study.members.keys)], TEXT)


def at(codes: Ints | Flags, positions: Ints) -> Ints:
    """The codes at these positions, and NONE for NONE."""
    return np.where(positions == NONE, NONE, codes[positions]) if len(codes) else np.full(len(positions), NONE)


def labels_from(table: Path, key: str, label: str, keys: pa.Array | pa.ChunkedArray) -> pa.Array:
    """For each of these keys, its first label in a table that is written already."""
    rows = read_table(table, columns=[key, label])
    return rows[label].take(pc.index_in(keys, rows[key].combine_chunks())).combine_chunks()


def _details(posts: list[PostRow]) -> dict[str, pa.Array]:
    created = [(post.time if post.claimed_at is None else post.claimed_at) if post.timed else None for post in posts]
    return {
        "id": texts([post.id for post in posts]),
        "created_at": pa.array(created, pa.int64()).cast(TIME),
        "text": texts([post.text for post in posts]),
        "url": texts([post.url for post in posts]),
        "repost_of_id": texts([post.repost_of for post in posts]),
        "quote_of": texts([post.quote_of for post in posts]),
        "reply_to": texts([post.reply_to for post in posts]),
    }
