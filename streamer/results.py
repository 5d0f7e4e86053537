"""Everything that `run` and `export` leave in a folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

from msgspec.json import Encoder

from streamer.arrays import NONE
from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.events import CopyEvent, TopicEvent
from streamer.exports.authors import Authors, write_authors, write_copying, write_flows
from streamer.exports.cascades import write_cascade_graph, write_cascades
from streamer.exports.copies import stored_copies, write_copies
from streamer.exports.described import Described
from streamer.exports.folder import tables_in, write_manifest
from streamer.exports.groups import write_coordination
from streamer.exports.leads import write_leads
from streamer.exports.memory import give_back_memory
from streamer.exports.posts import write_posts
from streamer.exports.scope import ResultScope, coverage_of
from streamer.exports.topics import write_topics
from streamer.exports.topics_process import AwaitedTopics, topics_aside
from streamer.exports.workbook import has_fragile_ids, write_workbook
from streamer.groups.coordination import Coordination, find_coordination
from streamer.jobs.files import FileJob
from streamer.jobs.leads import FileLeads
from streamer.readers.dates import read_bound
from streamer.readers.settings import ReadSettings
from streamer.records import Post
from streamer.store.settings import UNLIMITED
from streamer.study.scope import EVERYTHING, Scope
from streamer.times import format_duration
from streamer.topics.monitor import TopicMonitor
from streamer.topics.settings import TopicSettings
from streamer.web.report import write_report

POSTS_WORTH_A_PROCESS = 30_000

_RECORDS_AT_ONCE = 1000


@dataclass(frozen=True, kw_only=True)
class Wanted:
    scope: Scope = EVERYTHING
    group_by: str | None = None
    coordination: CoordinationSettings | None = None
    only_tables: bool = False


@dataclass(frozen=True)
class Results:
    """What a summary needs of them."""

    coverage: ResultScope
    totals: dict[str, int]
    together: Coordination
    topic_events: Sequence[TopicEvent] = ()


def run_job(
    job: FileJob,
    folder: Path,
    reading: ReadSettings | None,
    clustering: TopicSettings | None,
    coordination: CoordinationSettings | None,
    leads: FileLeads | None = None,
    *,
    only_tables: bool = False,
) -> Results:
    """Traces and clusters the input, and writes the results of all that the store then holds."""
    read, reading, leads = job.reading, reading or ReadSettings(), leads or FileLeads(job.tracer)
    with _traced(job, clustering, folder) as topics:
        leads.finish()
        job.report("Writing", 0, None)
        inputs = [
            {"name": Path(file.name).name, "format": file.format, "columns": file.columns, "sha256": file.sha256}
            for file in read.inputs
        ]
        counts = {"posts": read.posts, "deletions": read.deletions, "rejected": len(read.rejected), "notes": read.notes}
        facts = {"inputs": inputs, "read": counts, **leads.facts()}
        _write_lines(folder / "watchlist.jsonl", job.tracing.watch_hits)
        _write_lines(folder / "rejected.jsonl", read.rejected)
        wanted = Wanted(group_by=reading.group_by, coordination=coordination, only_tables=only_tables)
        settings = asdict(reading) | asdict(clustering or TopicSettings())

        def noted_topics() -> list[TopicEvent]:
            _write_lines(folder / "topics.jsonl", events := topics())
            return events

        return _write(job.tracer, folder, wanted, settings, facts, noted_topics, job)


def export_store(tracer: Tracer, folder: Path, wanted: Wanted, facts: Mapping[str, object]) -> Results:
    write_topics(folder, tracer.store, since=wanted.scope.since, until=wanted.scope.until)
    return _write(tracer, folder, wanted, {"group_by": wanted.group_by}, facts)


def period(since: str | None, until: str | None, timezone: str | None = None) -> Scope:
    """The times are spelled as in files."""
    bounds = ReadSettings(since=since, until=until, timezone=timezone)
    return Scope(read_bound(bounds, "since"), read_bound(bounds, "until"))


@contextmanager
def _traced(job: FileJob, clustering: TopicSettings | None, folder: Path) -> Iterator[AwaitedTopics]:
    if job.reading.posts >= POSTS_WORTH_A_PROCESS and not _loses_texts(job):
        pauses: list[int] = []
        job.trace(pauses.append)
        with topics_aside(job.tracer.store, clustering, pauses, folder) as topics:
            yield topics
    else:
        yield _trace_and_cluster(job, clustering, folder).copy


def _loses_texts(job: FileJob) -> bool:
    """Whether some will have expired or been edited by the end, so that topics cannot wait until then."""
    records = chain.from_iterable(job.reading.batches(_RECORDS_AT_ONCE))
    return bool(job.tracer.store.retention) or any(isinstance(one, Post) and one.edited_at for one in records)


def _trace_and_cluster(job: FileJob, clustering: TopicSettings | None, folder: Path) -> list[TopicEvent]:
    monitor, events = TopicMonitor(job.tracer.store, clustering), []

    def cluster(time: int) -> None:
        give_back_memory()
        events.extend(monitor.catch_up(time))
        give_back_memory()

    job.trace(cluster)
    events += monitor.finish()
    write_topics(folder, job.tracer.store)
    return events


def _write_lines(path: Path, records: Iterable[object]) -> None:
    path.write_bytes(Encoder().encode_lines(records))


def _write(
    tracer: Tracer,
    folder: Path,
    wanted: Wanted,
    settings: Mapping[str, object],
    facts: Mapping[str, object],
    topics: AwaitedTopics = list,
    job: FileJob | None = None,
) -> Results:
    """`settings` and `facts` go into the manifest, beside those that the store knows."""
    store, scope, coordination = tracer.store, wanted.scope, wanted.coordination or CoordinationSettings()
    # Each of these steps needs much memory for a moment, so none begins until the last has given its own back.
    give_back_memory()
    together = find_coordination(store, coordination, since=scope.since, until=scope.until)
    give_back_memory()
    described = Described(tracer, scope)
    give_back_memory()
    coverage = coverage_of(described, job.reading.period if job and not job.earlier_posts else None)
    authors = Authors(described)
    if wanted.group_by:
        write_flows(folder, described, wanted.group_by)
    write_copies(folder, described, _copies(described, job))
    give_back_memory()
    write_cascades(folder, described)
    write_coordination(folder, together, authors.nodes())
    write_authors(folder, authors)
    write_leads(folder, tracer, since=scope.since, until=scope.until)
    give_back_memory()
    results = Results(coverage, described.study.totals(described.chosen), together, topics())
    write_posts(folder, described)
    if wanted.only_tables:
        return results

    give_back_memory()
    write_cascade_graph(folder, described)
    write_copying(folder, described, authors)
    described.drop_details()
    give_back_memory()
    if has_fragile_ids(tables := list(tables_in(folder).values())):
        write_workbook(folder / "tables.xlsx", tables)
    write_report(tracer, folder / "report.html", coordination, together, study=described.study, scope=scope)
    retention = format_duration(store.retention) if store.retention else UNLIMITED
    settings = {**tracer.settings, "retention": retention, **asdict(coordination), **settings}
    counts = dict(sorted((store.counts() | results.totals).items()))
    write_manifest(folder, {"scope": coverage, "settings": settings, **facts, "counts": counts})
    return results


def _copies(described: Described, job: FileJob | None) -> Iterator[list[CopyEvent]]:
    """A job has its own events at hand, and alone has those of posts that have since expired."""
    if job and not job.earlier_posts:
        yield from job.copies()
        return
    for events in job.copies() if job and job.tracer.store.retention else ():
        held = described.study.posts.with_ids([event.post_id for event in events])
        yield [event for event, position in zip(events, held.tolist(), strict=True) if position == NONE]
    yield from stored_copies(described)
