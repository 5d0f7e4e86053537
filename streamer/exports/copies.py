"""The copy events, and the table of copied passages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.json import Encoder

from streamer.arrays import NONE
from streamer.batching import batched
from streamer.compiled import Ints
from streamer.events import CopyEvent
from streamer.exports.described import KINDS, Described, at
from streamer.exports.tables import COUNT, FLAG, NUMBER, TEXT, TIME, Columns, with_kept, write_parts
from streamer.store.keys import as_keys, as_numbers
from streamer.store.tables import in_parts
from streamer.study.columns import taken
from streamer.text.changes import Passage, edits_of_many

_OF_THE_EVENT = {"post_id": TEXT, "author": TEXT, "created_at": TIME, "kind": TEXT, "coverage": NUMBER}
_OF_THE_MATCH = {
    **{"source_id": TEXT, "source_author": TEXT, "origin_id": TEXT, "cascade_id": TEXT},
    **{"start": COUNT, "end": COUNT, "source_start": COUNT, "source_end": COUNT},
    **{"score": NUMBER, "lag_seconds": NUMBER, "same_author": FLAG, "source_is_repost": FLAG, "disputes": FLAG},
}
_STANDINGS = pa.array(["repost", "copy", "repeat"])
_EVENTS_AT_ONCE = 10_000


def write_copies(folder: Path, described: Described, events: Iterable[list[CopyEvent]]) -> None:
    def parts() -> Iterator[pa.Table]:
        with (folder / "copies.jsonl").open("wb") as lines:
            for part in batched(chain.from_iterable(events), _EVENTS_AT_ONCE):
                lines.write(Encoder().encode_lines(part))
                yield _table(described, part)
        yield _table(described, [])

    write_parts(folder / "copies", parts())


def stored_copies(described: Described) -> Iterator[list[CopyEvent]]:
    """The present event of every post in the scope that copies something, in time order."""
    study, tracer = described.study, described.tracer
    takers = study.posts_with(study.members.source != NONE) | study.posts.is_repost
    for keys in in_parts(as_keys(study.posts.keys[takers & described.chosen]), _EVENTS_AT_ONCE):
        view = tracer.store.view()
        yield tracer.events(view, view.load_posts(keys).values())


def _table(described: Described, events: list[CopyEvent]) -> pa.Table:
    """Also notes the posts' kinds. What needs the posts themselves is missing for those that have expired."""
    study, matches = described.study, [match for event in events for match in event.matches]
    event_of = np.arange(len(events)).repeat([len(event.matches) for event in events])
    copying = study.posts.with_ids([event.post_id for event in events])
    kinds = np.array([KINDS.index(event.kind) for event in events], int)
    described.kinds[copying[copying != NONE]] = kinds[copying != NONE]
    posts, sources = copying[event_of], study.posts.with_ids([match.source_id for match in matches])
    cascades = study.members.positions(as_numbers(bytes.fromhex(match.cascade_id or "0" * 16) for match in matches))
    rows = study.members.find(cascades, posts)
    is_copy, is_repeat = (at(flags, rows) > 0 for flags in (study.members.is_copy, study.members.is_repeat))
    standings = np.select([kinds[event_of] == KINDS.index("repost"), is_copy, is_repeat], np.arange(3), NONE)
    columns = {
        **{name: column.take(event_of) for name, column in _columns(events, _OF_THE_EVENT).items()},
        **_columns(matches, _OF_THE_MATCH),
        **_edits(described, events, copying, sources),
        "counts_as": taken(_STANDINGS, standings),
        **described.credit(study.credits.find(posts, cascades)),
    }
    return with_kept(columns, described.kept(posts) | described.kept(sources, "source_"))


def _columns(records: Sequence[Struct], kinds: Columns) -> dict[str, pa.Array]:
    return {name: pa.array(list(map(attrgetter(name), records)), kind) for name, kind in kinds.items()}


def _edits(described: Described, events: list[CopyEvent], posts: Ints, sources: Ints) -> dict[str, pa.Array]:
    added: list[str | None] = [""] * len(sources)
    removed = added.copy()
    starts = np.cumsum([0, *(len(event.matches) for event in events)]).tolist()
    # An exact copy has its source's words.
    edited = [number for number, event in enumerate(events) if event.kind != "exact"]
    rows = [row for number in edited for row in range(starts[number], starts[number + 1])]
    theirs = iter(described.texts(sources[rows]).to_pylist())
    copies, places = [], list[int]()
    for number, text in zip(edited, described.texts(posts[edited]).to_pylist(), strict=True):
        passages = [Passage(next(theirs), m.start, m.end, m.source_start, m.source_end) for m in events[number].matches]
        own_rows = range(starts[number], starts[number + 1])
        if text is None or any(passage.source is None for passage in passages):
            added[own_rows.start : own_rows.stop] = removed[own_rows.start : own_rows.stop] = [None] * len(passages)
        elif text:  # a bare repost has removed nothing
            copies.append((text, passages))
            places += own_rows
    for row, edits in zip(places, chain.from_iterable(edits_of_many(copies, described.tracer.words)), strict=True):
        added[row], removed[row] = edits.added_text, edits.removed_text
    return {"added_text": pa.array(added, TEXT), "removed_text": pa.array(removed, TEXT)}
