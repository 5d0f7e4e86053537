"""The table of cascades, their trees as a graph, and the table of shares that CooRTweet reads."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamer.arrays import NONE, distinct, ranges
from streamer.compiled import Ints
from streamer.exports.described import Described
from streamer.exports.graphs import RESERVED, write_graph
from streamer.exports.markup import joined
from streamer.exports.tables import BATCH_ROWS, TEXT, numbers, times, with_kept, write_arrow
from streamer.store.keys import as_keys
from streamer.study.cascades import NEVER, Figures
from streamer.study.columns import best
from streamer.times import SECOND

_NODE_TEXT = 280


def write_cascades(folder: Path, described: Described) -> None:
    members = described.study.members
    figures = Figures.within(members, described.chosen)
    listed = best(figures.scores("size"), members.keys, len(members.keys), figures.size > 0)
    write_arrow(folder / "cascades", _table(described, figures, listed))
    _, rows = ranges(members.starts[listed], (members.starts + members.sizes)[listed])
    rows = rows[described.chosen[members.post[rows]]]
    write_arrow(folder / "coortweet", _shares(described, rows), parquet=False)


def write_cascade_graph(folder: Path, described: Described) -> None:
    members = described.study.members
    rows = np.flatnonzero(described.chosen[members.post])
    links = rows[members.source[rows] != NONE]
    nodes = distinct(np.concatenate([members.post[rows], members.source[links]]))
    write_graph(folder / "cascades", _nodes(described, nodes), _edges(described, links), directed=True)


def _table(described: Described, figures: Figures, listed: Ints) -> pa.Table:
    members = described.study.members
    origins, is_repost = members.post[members.starts[listed]], members.origin_is_repost[listed]
    is_timed, disputed_at = described.study.posts.is_timed[origins], figures.first_dispute_at[listed]
    originals = np.where(~is_repost & (members.tied_origins[listed] == 0), origins, NONE)
    columns = {
        "cascade_id": described.cascade_ids(listed),
        "origin_id": described.ids(origins),
        "origin_author": described.authors(origins),
        "first_at": described.times(origins),
        "last_at": times(figures.last_at[listed], is_timed),
        **{
            name: getattr(figures, name)[listed]
            for name in ("size", "copies", "repeats", "reposts", "authors", "variants")
        },
        "text": _passages(described, listed, origins),
        "originator": described.authors(originals),
        "origin_is_repost": is_repost,
        "original_author": described.repost_authors(np.where(is_repost, origins, NONE)),
        "tied_origins": members.tied_origins[listed],
        "disputes": figures.disputes[listed],
        "first_dispute_at": times(disputed_at, is_timed & (disputed_at != NEVER)),
        "is_template": members.is_template[listed],
        "total_size": members.sizes[listed],
    }
    return with_kept(columns, described.kept(originals, "origin_"))


def _passages(described: Described, cascades: Ints, origins: Ints) -> pa.ChunkedArray:
    study, tracer, parts = described.study, described.tracer, []
    by_time = np.argsort(origins, kind="stable")  # posts of one time are stored together
    for start in range(0, len(cascades), BATCH_ROWS):
        view, part = tracer.store.view(), by_time[start : start + BATCH_ROWS]
        keys = dict(
            zip(as_keys(study.members.keys[cascades[part]]), as_keys(study.posts.keys[origins[part]]), strict=True)
        )
        posts = view.load_posts(keys.values())
        passages = tracer.passages(view, {cascade: posts[key] for cascade, key in keys.items() if key in posts})
        parts.append(pa.array(map(passages.get, keys), TEXT))
    return pa.chunked_array(parts, TEXT).take(np.argsort(by_time))


def _shares(described: Described, rows: Ints) -> pa.Table:
    members = described.study.members
    rows = rows[(members.author[rows] != NONE) & described.study.posts.is_timed[members.post[rows]]]
    return pa.table(
        {
            "object_id": described.cascade_ids(members.cascade[rows]),
            "account_id": described.authors(members.post[rows]),
            "content_id": described.ids(members.post[rows]),
            "timestamp_share": members.time[rows] // SECOND,
        }
    )


def _nodes(described: Described, posts: Ints) -> pa.Table:
    study, members = described.study, described.study.members
    ids, authors = described.ids(posts), described.authors(posts)
    main = members.preferred_rows(len(study.posts), members.sizes[members.cascade])[posts]
    is_origin, is_repost = (main != NONE) & members.is_origin[main], study.posts.is_repost[posts]
    columns = {
        "id": ids,
        "label": pc.coalesce(authors, ids),
        "author": authors,
        "time": described.times(posts),
        "text": _openings(described, posts),
        "cascade_id": described.cascade_ids(np.where(main == NONE, NONE, members.cascade[main])),
        "is_origin": is_origin,
        "origin_is_repost": is_origin & is_repost,
        "original_author": described.repost_authors(np.where(is_origin & is_repost, posts, NONE)),
        "tied_first": study.posts_with(members.is_tied_first)[posts],
    }
    return with_kept(columns, described.kept(posts), RESERVED)


def _openings(described: Described, posts: Ints) -> pa.ChunkedArray:
    """A few at a time, since each step copies them."""
    parts = (described.texts(posts[start : start + BATCH_ROWS]) for start in range(0, len(posts), BATCH_ROWS))
    return pa.chunked_array([pc.utf8_slice_codeunits(part, 0, _NODE_TEXT).cast(TEXT) for part in parts], TEXT)


def _edges(described: Described, rows: Ints) -> pa.Table:
    posts, members = described.study.posts, described.study.members
    copies, sources = members.post[rows], members.source[rows]
    lags = np.where(posts.is_timed[copies], (posts.times[copies] - posts.times[sources]) / SECOND, np.nan)
    ends = {"source": described.ids(sources), "target": described.ids(copies)}
    return pa.table(
        {
            **ends,
            "weight": np.ones(len(rows), np.int64),
            "copy_kind": described.kinds_of(copies),
            "time": described.times(copies),
            "lag_seconds": numbers(lags),
            "cascade_id": described.cascade_ids(members.cascade[rows]),
            "example_ids": joined(ends["source"], " ", ends["target"]),
            "source_is_repost": posts.is_repost[sources],
            "tied": (lags == 0) & ~posts.is_repost[copies],
            "disputes": members.disputes[rows],
        }
    )
