"""Streamer from Python or a notebook."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.settings import CoordinationSettings, TraceSettings
from streamer.copies.tracer import Tracer
from streamer.copies.watermark import Watermark
from streamer.errors import StreamerError
from streamer.events import CascadeEvent, CopyEvent, Match
from streamer.groups.network import Edge, coordination_network
from streamer.jobs.files import file_job
from streamer.readers.files import read_files
from streamer.readers.messages import MessageReader, encode_record
from streamer.readers.settings import ReadSettings
from streamer.records import Post, Record, Rejected
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.store import open_store
from streamer.store.tables import in_parts
from streamer.topics import finder
from streamer.topics.settings import TopicSettings

Item = Mapping[str, Any] | Record
Source = str | Path | Iterable[str | Path] | Iterable[Item]
"""A file, several files, or records: dicts with `id` and `text`, as `DataFrame.to_dict("records")` gives."""

_BATCH_POSTS = 20_000
_SWEEPS_PER_RETENTION = 100


class RejectedWarning(UserWarning):
    """Some records could not be used. The rest were."""


def find_copies(
    source: Source,
    *,
    reading: ReadSettings | None = None,
    tracing: TraceSettings | None = None,
    store: StoreSettings | None = None,
) -> list[CopyEvent]:
    """Each post's final copy event, in time order: what `streamer trace` prints."""
    with _as_files(source, reading) as (files, reading), file_job(files, reading, tracing, store) as job:
        _warn(job.reading.rejected)
        job.trace()
        return list(chain.from_iterable(job.copies()))


def find_topics(
    source: Source, *, reading: ReadSettings | None = None, clustering: TopicSettings | None = None
) -> list[finder.Topic]:
    """The topics of all the posts as one window, the largest first: what `streamer topics` prints."""
    with _as_files(source, reading) as (files, reading), read_files(files, reading) as read:
        _warn(read.rejected)
        return finder.find_topics(finder.standing_posts(chain.from_iterable(read.batches(_BATCH_POSTS))), clustering)


def run(
    source: Source,
    out: str | Path,
    *,
    overwrite: bool = False,
    reading: ReadSettings | None = None,
    tracing: TraceSettings | None = None,
    coordination: CoordinationSettings | None = None,
    clustering: TopicSettings | None = None,
    store: StoreSettings | None = None,
) -> Path:
    """Writes what `streamer run` does, and returns the folder."""
    from streamer.exports.folder import result_folder
    from streamer.results import run_job

    with (
        result_folder(Path(out), overwrite) as folder,
        _as_files(source, reading) as (files, reading),
        file_job(files, reading, tracing, store) as job,
    ):
        _warn(job.reading.rejected)
        run_job(job, folder, reading, clustering, coordination)
    return Path(out)


class Index:
    """An open store, to add posts to and ask questions of. Close it, or use it in a `with`."""

    def __init__(
        self,
        store: StoreSettings | None = None,
        *,
        reading: ReadSettings | None = None,
        tracing: TraceSettings | None = None,
    ) -> None:
        with ExitStack() as stack:
            self._tracer = Tracer(stack.enter_context(open_store(store or StoreSettings(), UNLIMITED)), tracing)
            self._resources = stack.pop_all()
        self._reader = MessageReader(reading)
        self._watermark = Watermark()
        self._next_sweep = -math.inf
        self.watchlist = self._tracer.watchlist

    def add(self, *records: Item) -> list[CopyEvent | CascadeEvent]:
        """Takes posts and deletions in any order. Returns their events, and the revisions that they cause."""
        accepted, rejected = self._reader.read_objects(records)
        _warn(rejected)
        events: list[CopyEvent | CascadeEvent] = []
        for part in in_parts(accepted, _BATCH_POSTS):
            now = self._watermark.observe(record.time for record in part if isinstance(record, Post))
            outcome = self._tracer.process(part, now)
            events += [*outcome.copies, *outcome.revisions, *outcome.cascades]
            self._expire(now)
        return events

    def search(self, text: str) -> list[Match]:
        """Where each passage of this text was seen first. Nothing is stored."""
        return self._tracer.search(text)

    def cascades(self, limit: int | None = None) -> list[Cascade]:
        """The largest first."""
        return list(islice(Cascades(self._tracer).listed(), limit))

    def coordination(self, settings: CoordinationSettings | None = None) -> list[Edge]:
        """Pairs of accounts that repeatedly post the same text at nearly the same time, the heaviest first."""
        return coordination_network(self._tracer.store, settings)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _expire(self, now: int | None) -> None:
        """Even a look costs three round trips, so it waits until the stream has moved on."""
        if (retention := self._tracer.store.retention) and (now is None or now >= self._next_sweep):
            while self._tracer.sweep():
                pass
            self._next_sweep = -math.inf if now is None else now + retention // _SWEEPS_PER_RETENTION


@contextmanager
def _as_files(source: Source, reading: ReadSettings | None) -> Iterator[tuple[list[Any], ReadSettings | None]]:
    """Records go through a temporary file, so that they are ordered and checked exactly as a file's are."""
    items: list[Any] = [source] if isinstance(source, str | Path) else list(source)
    if all(isinstance(item, str | Path) for item in items):
        yield items, reading
        return
    if all(isinstance(item, Mapping) and "text" in item and "id" not in item for item in items):
        items = [{"id": number, **item} for number, item in enumerate(items, 1)]
    records, rejected = MessageReader(reading).read_objects(items)
    if not records:
        raise StreamerError(f"nothing readable: {rejected[0].reason if rejected else 'no record is a post'}")
    _warn(rejected)
    with TemporaryDirectory(prefix="streamer-") as folder:
        path = Path(folder) / "records.jsonl"
        path.write_bytes(b"\n".join(map(encode_record, records)))
        yield [path], None


def _warn(rejected: Iterable[Rejected]) -> None:
    if reasons := [bad.reason for bad in rejected]:
        warnings.warn(f"{len(reasons):,} records were rejected. The first: {reasons[0]}", RejectedWarning, stacklevel=3)
