"""Everything that `run` and `export` leave in a folder."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from msgspec.json import Encoder

from streamer.copies.cascades.reading import Cascades
from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.events import CopyEvent, TopicEvent
from streamer.exports.accounts import write_accounts
from streamer.exports.cascades import write_cascades
from streamer.exports.copies import write_copies
from streamer.exports.folder import TABLES, write_manifest
from streamer.exports.topics import write_topics
from streamer.exports.workbook import has_fragile_ids, write_workbook
from streamer.groups.network import coordination_network
from streamer.jobs.files import FileJob
from streamer.readers.settings import ReadSettings
from streamer.store.settings import UNLIMITED
from streamer.store.tables import in_parts
from streamer.times import format_duration
from streamer.topics.monitor import TopicMonitor
from streamer.topics.settings import TopicSettings
from streamer.web.report import write_report

_POSTS_PER_READ = 20_000


def run_job(
    job: FileJob,
    folder: Path,
    reading: ReadSettings | None,
    clustering: TopicSettings | None,
    coordination: CoordinationSettings | None,
) -> list[TopicEvent]:
    """Traces and clusters the input, and writes all the results."""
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
    read = job.reading
    facts = {
        "inputs": [
            {"name": Path(file.name).name, "format": file.format, "sha256": file.sha256} for file in read.inputs
        ],
        "read": {"posts": read.posts, "deletions": read.deletions, "rejected": len(read.rejected), "notes": read.notes},
    }
    chosen = asdict(reading or ReadSettings()) | asdict(clustering or TopicSettings())
    write_results(job.tracer, folder, job.copies(), coordination, chosen, facts)
    return topic_events


def write_results(
    tracer: Tracer,
    folder: Path,
    copies: Iterable[list[CopyEvent]],
    coordination: CoordinationSettings | None,
    settings: Mapping[str, object],
    facts: Mapping[str, object],
) -> None:
    """`settings` and `facts` go into the manifest, beside those that the store knows."""
    store, coordination = tracer.store, coordination or CoordinationSettings()
    write_copies(folder, copies)
    write_cascades(folder, Cascades(tracer))
    write_topics(folder, store)
    edges = coordination_network(store, coordination)
    write_accounts(folder, edges)
    if has_fragile_ids(tables := [folder / f"{table}.parquet" for table in TABLES]):
        write_workbook(folder / "tables.xlsx", tables)
    write_report(tracer, folder / "report.html", coordination, edges)
    retention = format_duration(store.retention) if store.retention else UNLIMITED
    settings = {**tracer.settings, "retention": retention, **asdict(coordination), **settings}
    write_manifest(folder, {"settings": settings, **facts, "counts": dict(sorted(store.counts().items()))})


def stored_copies(tracer: Tracer) -> Iterator[list[CopyEvent]]:
    """The present event of every stored post that copies something, in time order."""
    entries, _ = tracer.store.timeline.between(None, None)
    for part in in_parts(list(dict.fromkeys(entries[::-1]["key"].tolist()))[::-1], _POSTS_PER_READ):
        view = tracer.store.view()
        yield tracer.events(view, sorted(view.load_posts(part).values(), key=lambda post: post.rank))
