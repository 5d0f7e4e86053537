"""Everything that `run` and `export` leave in a folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from msgspec.json import Encoder

from streamer.copies.settings import CoordinationSettings
from streamer.errors import StreamerError
from streamer.events import CopyEvent, TopicEvent
from streamer.exports.authors import Authors, write_authors, write_copying, write_flows
from streamer.exports.cascades import write_cascade_graph, write_cascades
from streamer.exports.copies import stored_copies, write_copies
from streamer.exports.described import Described
from streamer.exports.folder import tables_in, write_manifest
from streamer.exports.groups import write_coordination
from streamer.exports.posts import write_posts
from streamer.exports.scope import Coverage, coverage_of
from streamer.exports.topics import write_topics
from streamer.exports.workbook import has_fragile_ids, write_workbook
from streamer.groups.coordination import Coordination, find_coordination
from streamer.jobs.files import FileJob
from streamer.readers.dates import read_bound
from streamer.readers.settings import ReadSettings
from streamer.store.settings import UNLIMITED
from streamer.study.columns import NONE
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


@dataclass(frozen=True)
class Results:
    """What a summary needs of them."""

    coverage: Coverage
    totals: dict[str, int]
    together: Coordination
    topic_events: Sequence[TopicEvent] = ()


def run_job(
    job: FileJob,
    folder: Path,
    reading: ReadSettings | None,
    clustering: TopicSettings | None,
    coordination: CoordinationSettings | None,
    *,
    only_tables: bool = False,
) -> Results:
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
        "inputs": [
            {"name": Path(file.name).name, "format": file.format, "columns": file.columns, "sha256": file.sha256}
            for file in read.inputs
        ],
        "read": {"posts": read.posts, "deletions": read.deletions, "rejected": len(read.rejected), "notes": read.notes},
    }
    copies = _with_earlier_copies(job, described) if job.earlier_posts else job.copies()
    wanted = Wanted(group_by=reading.group_by, coordination=coordination, only_tables=only_tables)
    settings = asdict(reading) | asdict(clustering or TopicSettings())
    return replace(_write(described, folder, copies, coverage, wanted, settings, facts), topic_events=topic_events)


def period(since: str | None, until: str | None, timezone: str | None = None) -> Scope:
    """The times are spelled as in files."""
    bounds = ReadSettings(since=since, until=until, timezone=timezone)
    return Scope(read_bound(bounds, "since"), read_bound(bounds, "until"))


def export_store(described: Described, folder: Path, wanted: Wanted) -> Results:
    posts = described.study.posts
    if len(posts) and not described.chosen.any():
        times = [f"{to_datetime(int(end())):%Y-%m-%d %H:%M}" for end in (posts.times.min, posts.times.max)]
        held = f"are from {times[0]} to {times[1]} UTC" if posts.is_timed.any() else "have no times"
        raise StreamerError(f"no post is in this time range: the store's posts {held}")
    settings = {"group_by": wanted.group_by}
    return _write(described, folder, stored_copies(described), coverage_of(described), wanted, settings, {})


def _write(
    described: Described,
    folder: Path,
    copies: Iterable[list[CopyEvent]],
    coverage: Coverage,
    wanted: Wanted,
    settings: Mapping[str, object],
    facts: Mapping[str, object],
) -> Results:
    """`settings` and `facts` go into the manifest, beside those that the store knows."""
    tracer, coordination = described.tracer, wanted.coordination or CoordinationSettings()
    store, scope, authors = tracer.store, described.scope, Authors(described)
    if wanted.group_by:
        write_flows(folder, described, wanted.group_by)
    write_copies(folder, described, copies)
    write_cascades(folder, described)
    write_topics(folder, store)
    write_posts(folder, described)
    together = find_coordination(store, coordination, since=scope.since, until=scope.until)
    write_coordination(folder, together, authors.nodes())
    write_authors(folder, authors)
    results = Results(coverage, described.study.totals(described.chosen), together)
    if wanted.only_tables:
        return results
    write_cascade_graph(folder, described)
    write_copying(folder, described, authors)
    if has_fragile_ids(tables := list(tables_in(folder).values())):
        write_workbook(folder / "tables.xlsx", tables)
    write_report(tracer, folder / "report.html", coordination, together, study=described.study, scope=scope)
    retention = format_duration(store.retention) if store.retention else UNLIMITED
    settings = {**tracer.settings, "retention": retention, **asdict(coordination), **settings}
    counts = dict(sorted((store.counts() | results.totals).items()))
    write_manifest(folder, {"scope": coverage, "settings": settings, **facts, "counts": counts})
    return results


def _with_earlier_copies(job: FileJob, described: Described) -> Iterator[list[CopyEvent]]:
    """Those of the input that have expired, and then all that the store holds."""
    for events in job.copies() if job.tracer.store.retention else ():
        held = described.study.posts.with_ids([event.post_id for event in events])
        yield [event for event, position in zip(events, held.tolist(), strict=True) if position == NONE]
    yield from stored_copies(described)
