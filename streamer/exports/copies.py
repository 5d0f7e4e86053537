"""The table of copies, and the network of which account took words from which."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from msgspec.json import Encoder
from msgspec.structs import astuple

from streamer.events import CopyEvent
from streamer.exports.graphs import write_network
from streamer.exports.tables import COUNT, FLAG, NUMBER, TEXT, TIME, Row, write_table

_COLUMNS = {
    **{"post_id": TEXT, "author": TEXT, "created_at": TIME, "kind": TEXT, "coverage": NUMBER},
    **{"source_id": TEXT, "source_author": TEXT, "origin_id": TEXT, "cascade_id": TEXT},
    **{"start": COUNT, "end": COUNT, "source_start": COUNT, "source_end": COUNT},
    **{"score": NUMBER, "lag_seconds": NUMBER, "same_author": FLAG, "source_is_repost": FLAG, "disputes": FLAG},
}
_EDGE = {"copies": COUNT, "reposts": COUNT, "first_at": TIME, "last_at": TIME, "example_ids": TEXT}
_EXAMPLES = 3


@dataclass(slots=True)
class _Debt:
    """What one account took from another."""

    first_at: datetime | None
    last_at: datetime | None = None
    copies: int = 0
    reposts: int = 0
    example_ids: list[str] = field(default_factory=list)


def write_copies(folder: Path, events: Iterable[list[CopyEvent]]) -> None:
    debts: dict[tuple[str, str], _Debt] = {}

    def rows() -> Iterator[Row]:
        with (folder / "copies.jsonl").open("wb") as lines:
            for part in events:
                lines.write(Encoder().encode_lines(part))
                _add_debts(debts, part)
                yield from [
                    (event.post_id, event.author, event.created_at, event.kind, event.coverage, *astuple(match))
                    for event in part
                    for match in event.matches
                ]

    write_table(folder / "copies", _COLUMNS, rows())
    edges = [
        (*pair, d.copies + d.reposts, d.copies, d.reposts, d.first_at, d.last_at, " ".join(d.example_ids))
        for pair, d in debts.items()
    ]
    write_network(folder / "copying", _EDGE, edges, directed=True)


def _add_debts(debts: dict[tuple[str, str], _Debt], events: list[CopyEvent]) -> None:
    for event in events:
        for source in dict.fromkeys(match.source_author for match in event.matches):
            if source is not None and event.author not in (None, source):
                pair = source, str(event.author)
                debt = debts.get(pair) or debts.setdefault(pair, _Debt(event.created_at))
                debt.last_at = event.created_at
                debt.reposts += event.kind == "repost"
                debt.copies += event.kind != "repost"
                debt.example_ids += [event.post_id] if len(debt.example_ids) < _EXAMPLES else []
