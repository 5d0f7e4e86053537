"""Streamer from Python or a notebook. Further keywords, such as `text_column="body"`, are fields of `ReadSettings`."""

import inspect
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import walk_stack
from typing import Any, Self

from msgspec import Struct

from streamer.copies.cascades.reading import Cascade, Cascades
from streamer.copies.settings import CoordinationSettings, TraceSettings
from streamer.copies.tracer import Tracer
from streamer.copies.watermark import Clock
from streamer.errors import StreamerError, UsageError
from streamer.events import CascadeEvent, CopyEvent, Match
from streamer.exports.frames import Library, Records, Tables, library_for
from streamer.exports.notebook import ROWS_SHOWN, copies_beside_sources
from streamer.groups.network import Edge, coordination_network
from streamer.groups.reading import Group
from streamer.groups.refresh import refresh_groups
from streamer.jobs.files import FileJob, file_job
from streamer.jobs.leads import FileLeads
from streamer.jobs.opening import open_store
from streamer.leads.background import Leads
from streamer.leads.meaning.meaning import Similar
from streamer.leads.settings import MeaningSettings
from streamer.readers.files import read_files
from streamer.readers.messages import MessageReader, encode_record
from streamer.readers.settings import ReadSettings
from streamer.readers.sources import is_table
from streamer.records import Post, Record, Rejected
from streamer.store.handover import hand_over
from streamer.store.settings import UNLIMITED, StoreSettings
from streamer.store.tables import in_parts
from streamer.topics import finder
from streamer.topics.settings import TopicSettings

Item = Mapping[str, Any] | Record
Source = str | Path | Iterable[str | Path] | Iterable[Item] | Any
"""A file or a pandas, Polars or Arrow table; several of those; or records, as dicts with `id` and `text`."""

_BATCH_POSTS = 20_000
_SWEEPS_PER_RETENTION = 100
_FLAG = re.compile(r"(?<![^\s(])--([a-z][a-z-]+)(?: (none|dmy|mdy|cp1252|utf-16)\b)?")
_SWITCHES = "overwrite", "skip_unreadable", "pseudonymise", "confirm_retention"


class RejectedWarning(UserWarning):
    """Some records could not be used. The rest were."""


def find_copies(
    source: Source,
    *,
    reading: ReadSettings | None = None,
    tracing: TraceSettings | None = None,
    store: StoreSettings | None = None,
    **columns: Any,
) -> Records[CopyEvent]:
    """Each post's final copy event, in time order: what `streamer trace` prints."""
    with _job(source, _settings(reading, columns), tracing, store) as job:
        job.trace()
        events = Records(chain.from_iterable(job.copies()), CopyEvent, Match)
        events.preview = copies_beside_sources(job.tracer, events[:ROWS_SHOWN])
        return events


def find_topics(
    source: Source, *, reading: ReadSettings | None = None, clustering: TopicSettings | None = None, **columns: Any
) -> Records[finder.Topic]:
    """The topics of all the posts as one window, the largest first: what `streamer topics` prints."""
    with _as_files(source, _settings(reading, columns)) as (files, reading), read_files(files, reading) as read:
        _warn(read.rejected)
        posts = finder.standing_posts(chain.from_iterable(read.batches(_BATCH_POSTS)))
        return Records(finder.find_topics(posts, clustering), finder.Topic)


def find_groups(
    source: Source,
    *,
    reading: ReadSettings | None = None,
    tracing: TraceSettings | None = None,
    store: StoreSettings | None = None,
    **columns: Any,
) -> Records[Group]:
    """Accounts that act together more than chance, the largest group first. Each has all of its `authors`."""
    with _job(source, _settings(reading, columns), tracing, store) as job:
        job.trace()
        return Records(refresh_groups(job.tracer.store)[0].listed(), Group)


def find_tables(
    source: Source,
    *,
    library: Library | None = None,
    reading: ReadSettings | None = None,
    tracing: TraceSettings | None = None,
    coordination: CoordinationSettings | None = None,
    clustering: TopicSettings | None = None,
    watch: Iterable[Path | str] = (),
    meaning: MeaningSettings | None = None,
    store: StoreSettings | None = None,
    **columns: Any,
) -> Tables:
    """Every table that `streamer run` writes, as frames of the source's own library, or else of pandas."""
    from streamer.results import run_job

    library, reading = library_for(source, library), _settings(reading, columns)
    with _job(source, reading, tracing, store) as job, TemporaryDirectory(prefix="streamer-") as folder:
        leads = FileLeads(job.tracer, watch, meaning)
        results = run_job(job, Path(folder), reading, clustering, coordination, leads, only_tables=True)
        return Tables(Path(folder), library, results.coverage.description)


def read_tables(folder: str | Path, *, library: Library | None = None) -> Tables:
    """Every table in a folder of results."""
    return Tables(Path(folder), library_for(None, library))


def run(
    source: Source,
    out: str | Path,
    *,
    overwrite: bool = False,
    reading: ReadSettings | None = None,
    tracing: TraceSettings | None = None,
    coordination: CoordinationSettings | None = None,
    clustering: TopicSettings | None = None,
    watch: Iterable[Path | str] = (),
    meaning: MeaningSettings | None = None,
    store: StoreSettings | None = None,
    **columns: Any,
) -> Path:
    """Writes what `streamer run` does, and returns the folder."""
    from streamer.exports.folder import result_folder
    from streamer.results import run_job

    reading, items, lists = _settings(reading, columns), _items([source]), _items([watch])
    paths = [item for item in items + lists if isinstance(item, str | Path)]
    with (
        _python_errors(),
        result_folder(Path(out), overwrite, paths) as folder,
        _job(items, reading, tracing, store) as job,
    ):
        run_job(job, folder, reading, clustering, coordination, FileLeads(job.tracer, lists, meaning))
    return Path(out)


class Index:
    """An open store, to add posts to and ask questions of. Close it, or use it in a `with`."""

    def __init__(
        self,
        store: StoreSettings | None = None,
        *,
        reading: ReadSettings | None = None,
        tracing: TraceSettings | None = None,
        meaning: MeaningSettings | None = None,
        **columns: Any,
    ) -> None:
        self._reader = MessageReader(_settings(reading, columns))
        with _python_errors(), ExitStack() as stack:
            self._tracer = Tracer(stack.enter_context(open_store(store or StoreSettings(), UNLIMITED)), tracing)
            self._leads = stack.enter_context(Leads(self._tracer, meaning))
            self._resources = stack.pop_all()
        self._clock = Clock(self._tracer.store)
        self._next_sweep = -math.inf
        self.watchlist = self._tracer.watchlist

    def add(self, *records: Item | Source) -> Records[CopyEvent | CascadeEvent]:
        """Takes posts and deletions in any order, singly or as lists, tables or files.

        Returns their events, and the revisions that they cause.
        """
        events: Records[CopyEvent | CascadeEvent] = Records((), CopyEvent, Match)
        with _python_errors():
            for part in self._batches(_items(records)):
                now = self._clock.observe(record.time for record in part if isinstance(record, Post))
                outcome = self._tracer.process(part, now)
                if self._tracer.store.state().keeps_outbox:  # Kafka workers keep this store, and may replay it
                    hand_over(self._tracer.store, part)
                events += [*outcome.copies, *outcome.revisions, *outcome.cascades]
                self._expire(now)
        return events

    def search(self, text: str) -> Records[Match]:
        """Where each passage of this text was seen first. Nothing is stored."""
        return Records(self._tracer.search(text), Match)

    def similar(self, text: str, limit: int = 20) -> list[Similar]:
        """Stored posts that say much the same, in any words or language. The model reads posts in the background."""
        if not self._leads.meaning:
            raise UsageError("open the Index with meaning=MeaningSettings(meaning=True)")
        return self._leads.meaning.similar(text, limit)

    def cascades(self, limit: int | None = None) -> Records[Cascade]:
        """The largest first, and templates last."""
        listed = Cascades(self._tracer).listed(page=min(limit or _BATCH_POSTS, _BATCH_POSTS))
        return Records(islice(listed, limit), Cascade)

    def groups(self) -> Records[Group]:
        """Accounts that act together more than chance, worked out now. Their ids last from one call to the next."""
        return Records(refresh_groups(self._tracer.store)[0].listed(), Group)

    def coordination(self, settings: CoordinationSettings | None = None, *, reposts: bool = False) -> Records[Edge]:
        """Pairs of accounts that repeatedly post the same text, or else repost the same post, at nearly one time."""
        return Records(coordination_network(self._tracer.store, settings, "repost" if reposts else "passage"), Edge)

    def tables(
        self,
        *,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        group_by: str | None = None,
        library: Library | None = None,
    ) -> Tables:
        """Every table that `streamer export` writes."""
        from streamer.results import Wanted, export_store, period

        library, reading = library_for(None, library), self._reader.settings
        with _python_errors(), TemporaryDirectory(prefix="streamer-") as folder:
            scope = period(*(None if bound is None else str(bound) for bound in (since, until)))
            wanted = Wanted(scope=scope, group_by=group_by or reading.group_by, only_tables=True)
            results = export_store(self._tracer, Path(folder), wanted, {})
            return Tables(Path(folder), library, results.coverage.description)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _batches(self, items: list[Any]) -> Iterator[list[Record]]:
        if files := [item for item in items if _is_file(item)]:
            with read_files(files, self._reader.settings) as read:
                _warn(read.rejected)
                read.fit_to(self._tracer.store)
                yield from read.batches(_BATCH_POSTS)
        accepted, rejected = self._reader.read_objects([item for item in items if not _is_file(item)])
        _warn(rejected)
        yield from in_parts(accepted, _BATCH_POSTS)

    def _expire(self, now: int | None) -> None:
        """Even a look costs three round trips, so it waits until the stream has moved on."""
        if (retention := self._tracer.store.retention) and (now is None or now >= self._next_sweep):
            while self._tracer.sweep():
                pass
            self._next_sweep = -math.inf if now is None else now + retention // _SWEEPS_PER_RETENTION


def _settings(reading: ReadSettings | None, columns: Mapping[str, Any]) -> ReadSettings:
    with _python_errors():
        return replace(reading or ReadSettings(), **columns)


@contextmanager
def _job(
    source: Source, reading: ReadSettings, tracing: TraceSettings | None, store: StoreSettings | None
) -> Iterator[FileJob]:
    with _as_files(source, reading) as (files, settings), file_job(files, settings, tracing, store) as job:
        _warn(job.reading.rejected)
        yield job


@contextmanager
def _as_files(source: Source, reading: ReadSettings) -> Iterator[tuple[list[Any], ReadSettings]]:
    """Records go through a temporary file, so that they are ordered and checked exactly as a file's are."""
    items = _items([source])
    with _python_errors(), ExitStack() as stack:
        if not all(map(_is_file, items)):
            path = Path(stack.enter_context(TemporaryDirectory(prefix="streamer-"))) / "records.jsonl"
            path.write_bytes(b"\n".join(map(encode_record, _as_records(items, reading))))
            items, reading = [path], ReadSettings(since=reading.since, until=reading.until, timezone=reading.timezone)
        yield items, reading


def _as_records(items: list[Any], reading: ReadSettings) -> list[Record]:
    lack_ids = not reading.id_column and all(
        isinstance(item, Mapping) and (reading.text_column or "text") in item and "id" not in item for item in items
    )
    numbered = ({"id": number, **item} for number, item in enumerate(items, 1))
    records, rejected = MessageReader(reading).read_objects(numbered if lack_ids else items)
    if not records:
        raise StreamerError(f"nothing readable: {rejected[0].reason if rejected else 'no record is a post'}")
    _warn(rejected)
    for record in records if lack_ids else ():
        if isinstance(record, Post):
            record.numbered = True
    return records


def _items(given: Iterable[Any]) -> list[Any]:
    """Files, tables and records, out of any lists that they are in."""
    items: list[Any] = []
    for one in given:
        is_list = isinstance(one, Iterable) and not isinstance(one, Mapping | Struct | bytes) and not _is_file(one)
        items.extend(one if is_list else [one])
    return items


def _is_file(item: object) -> bool:
    return not isinstance(item, dict) and (isinstance(item, str | Path) or is_table(item))


@contextmanager
def _python_errors() -> Iterator[None]:
    try:
        yield
    except StreamerError as error:
        error.args = (_without_flags(str(error)),)
        raise


def _without_flags(message: str) -> str:
    """Each flag is the keyword of the same name."""

    def keyword(flag: re.Match[str]) -> str:
        name, value = flag[1].replace("-", "_"), flag[2]
        return f'{name}="{value}"' if value else f"{name}=True" if name in _SWITCHES else name

    return _FLAG.sub(keyword, message)


def _warn(rejected: Iterable[Rejected]) -> None:
    if reasons := [bad.reason for bad in rejected]:
        message = f"{len(reasons):,} records were rejected. The first: {_without_flags(reasons[0])}"
        warnings.warn(message, RejectedWarning, stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    """So that a warning names the user's own line, and each call gives its own."""
    frames = (frame.f_globals.get("__name__") for frame, _ in walk_stack(inspect.currentframe()))
    return len(list(takewhile(lambda name: name in (__name__, "contextlib"), frames)))
