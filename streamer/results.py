"""Everything that `run` and `export` leave in a folder."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from msgspec.json import Encoder

from streamer.copies.settings import CoordinationSettings
from streamer.errors import StreamerError
from streamer.events import CopyEvent, TopicEvent
from streamer.exports.accounts import write_accounts
from streamer.exports.authors import Authors, write_copying, write_flows
from streamer.exports.cascades import write_cascade_graph, write_cascades
from streamer.exports.copies import stored_copies, write_copies
from streamer.exports.described import Described
from streamer.exports.folder import tables_in, write_manifest
from streamer.exports.posts import write_posts
from streamer.exports.scope import Coverage, coverage_of
from streamer.exports.tables import write_arrow
from streamer.exports.topics import write_topics
from streamer.exports.workbook import has_fragile_ids, write_workbook
from streamer.groups.network import coordination_network
from streamer.jobs.files import FileJob
from streamer.readers.dates import read_bound
from streamer.readers.settings import ReadSettings
from streamer.store.settings import UNLIMITED
from streamer.study.columns import NONE, taken
from streamer.study.scope import Scope
from streamer.times import format_duration, to_datetime
from streamer.topics.monitor import TopicMonitor
from streamer.topics.settings import TopicSettings
from streamer.web.report import write_report


@dataclass(frozen=True, kw_only=True)
class Wanted:
    group_by: str | None = None
    coordination: CoordinationSettings | None = None
    only_tables: bool = False


def run_job(
    job: FileJob,
    folder: Path,
    reading: ReadSettings | None,
    clustering: TopicSettings | None,
    coordination: CoordinationSettings | None,
    *,
    only_tables: bool = False,
) -> list[TopicEvent]:
    """Traces and clusters the input, and writes the results of all that the store then holds."""
    monitor, topic_events = TopicMonitor(job.tracer.store, clustering), []
    job.trace(lambda time: topic_events.extend(monitor.catch_up(time)))
    topic_events += monitor.finish()
    job.report("Writing", 0, None)
    for name, lines in (
        ("topics", topic_events),
        ("watchlist", job.tracing.watch_hits),
        ("rejected", job.reading.rejected),
    ):
        (folder / f"{name}.jsonl").write_bytes(Encoder().encode_lines(lines))
    read, reading, described = job.reading, reading or ReadSettings(), Described(job.tracer)
    coverage = coverage_of(described, None if job.earlier_posts else read.period)
    facts = {
        "scope": coverage,
        "inputs": [
            {"name": Path(file.name).name, "format": file.format, "sha256": file.sha256} for file in read.inputs
        ],
        "read": {"posts": read.posts, "deletions": read.deletions, "rejected": len(read.rejected), "notes": read.notes},
    }
    copies = _with_earlier_copies(job, described) if job.earlier_posts else job.copies()
    wanted = Wanted(group_by=reading.group_by, coordination=coordination, only_tables=only_tables)
    _write(described, folder, copies, wanted, asdict(reading) | asdict(clustering or TopicSettings()), facts)
    job.scope = coverage.description
    return topic_events


def period(since: str | None, until: str | None, timezone: str | None = None) -> Scope:
    """The times are spelled as in files."""
    bounds = ReadSettings(since=since, until=until, timezone=timezone)
    return Scope(read_bound(bounds, "since"), read_bound(bounds, "until"))


def export_store(described: Described, folder: Path, wanted: Wanted) -> Coverage:
    posts = described.study.posts
    if len(posts) and not described.chosen.any():
        times = [f"{to_datetime(int(end())):%Y-%m-%d %H:%M}" for end in (posts.times.min, posts.times.max)]
        held = f"are from {times[0]} to {times[1]} UTC" if posts.is_timed.any() else "have no times"
        raise StreamerError(f"no post is in this time range: the store's posts {held}")
    coverage = coverage_of(described)
    _write(described, folder, stored_copies(described), wanted, {"group_by": wanted.group_by}, {"scope": coverage})
    return coverage


def _write(
    described: Described,
    folder: Path,
    copies: Iterable[list[CopyEvent]],
    wanted: Wanted,
    settings: Mapping[str, object],
    facts: Mapping[str, object],
) -> None:
    """`settings` and `facts` go into the manifest, beside those that the store knows."""
    tracer, coordination = described.tracer, wanted.coordination or CoordinationSettings()
    store, authors = tracer.store, Authors(described)
    if wanted.group_by:
        write_flows(folder, described, wanted.group_by)
    write_copies(folder, described, copies)
    write_cascades(folder, described)
    write_topics(folder, store)
    write_posts(folder, described)
    edges = coordination_network(store, coordination)
    write_accounts(folder, edges)
    write_arrow(folder / "authors", authors.table(taken(authors.names, np.full(len(authors.names), NONE))))
    if wanted.only_tables:
        return
    write_cascade_graph(folder, described)
    write_copying(folder, described, authors)
    if has_fragile_ids(tables := list(tables_in(folder).values())):
        write_workbook(folder / "tables.xlsx", tables)
    write_report(tracer, folder / "report.html", coordination, edges)
    retention = format_duration(store.retention) if store.retention else UNLIMITED
    settings = {**tracer.settings, "retention": retention, **asdict(coordination), **settings}
    counts = store.counts() | described.study.totals(described.chosen)
    write_manifest(folder, {"settings": settings, **facts, "counts": dict(sorted(counts.items()))})


def _with_earlier_copies(job: FileJob, described: Described) -> Iterator[list[CopyEvent]]:
    """Those of the input that have expired, and then all that the store holds."""
    for events in job.copies() if job.tracer.store.retention else ():
        held = described.study.posts.with_ids([event.post_id for event in events])
        yield [event for event, position in zip(events, held.tolist(), strict=True) if position == NONE]
    yield from stored_copies(described)
