"""The table of posts."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamer.arrays import NONE, Flags
from streamer.compiled import Ints
from streamer.copies.matching.disputes import quotes_dispute
from streamer.exports.described import Described, at, labels_from
from streamer.exports.tables import with_kept, write_parts
from streamer.study.columns import taken
from streamer.study.posts import PLATFORM

_STANDINGS = pa.array(["repost", "copy", "repeat", "origin"])
_ROWS_AT_ONCE = 50_000


def write_posts(folder: Path, described: Described) -> None:
    """After the copies and the topics, which tell each post's kind and topic."""
    ids = described.study.posts.table["id"]
    topics = labels_from(folder / "topic_members.parquet", "post_id", "topic_id", ids)
    write_parts(folder / "posts", _parts(described, topics))


def _parts(described: Described, topics: pa.Array) -> Iterator[pa.Table]:
    study = described.study
    posts, members, main = study.posts, study.members, study.main_rows
    cascades = at(members.cascade, main)
    credits = study.credits.find(np.arange(len(posts)), cascades)
    standings = np.select([posts.is_repost, study.is_copy, study.is_repeat, main != NONE], np.arange(4), NONE)
    is_tied, disputes = study.posts_with(members.is_tied_first), study.posts_with(members.disputes)

    for start in range(0, max(1, len(posts)), _ROWS_AT_ONCE):
        wanted = described.chosen[start : start + _ROWS_AT_ONCE]
        own, rows = posts.table.slice(start, _ROWS_AT_ONCE).filter(wanted), np.flatnonzero(wanted) + start
        kept = described.kept(rows)
        columns = {
            "post_id": own["id"],
            **{name: own[name] for name in ("author", "created_at", "text")},
            **{
                name: pc.coalesce(kept.pop(name), own[name]) if name in kept else own[name]
                for name in ("url", PLATFORM)
            },
            "kind": described.kinds_of(rows),
            "cascade_id": described.cascade_ids(cascades[rows]),
            "topic_id": topics.take(rows),
            "counts_as": taken(_STANDINGS, standings[rows]),
            "tied_first": is_tied[rows],
            "disputes": disputes[rows] | _quotes_that_dispute(described, own, rows),
            **described.credit(credits[rows]),
            "repost_of": own["repost_of_id"],
            **{name: own[name] for name in ("quote_of", "reply_to")},
        }
        yield with_kept(columns, kept)


def _quotes_that_dispute(described: Described, own: pa.Table, rows: Ints) -> Flags:
    quoting = np.flatnonzero(own["quote_of"].is_valid().to_numpy())
    quoted = described.study.posts.with_ids(own["quote_of"].drop_null().to_pylist())
    sides = described.texts(rows[quoting]).to_pylist(), described.texts(quoted).fill_null("").to_pylist()
    disputes = np.zeros(len(rows), bool)
    disputes[quoting] = quotes_dispute(list(zip(*sides, strict=True)))
    return disputes
