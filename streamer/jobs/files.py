"""A job on files, from reading them to the last event."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from streamer.compiled import expect_work
from streamer.copies.settings import TraceSettings
from streamer.copies.tracer import Tracer
from streamer.events import CopyEvent
from streamer.jobs.lanes import Lanes
from streamer.jobs.opening import open_store
from streamer.jobs.tracing import BYTES_WORTH_PROCESSES, FileTracing
from streamer.readers.files import Reading, read_files
from streamer.readers.settings import ReadSettings
from streamer.store.settings import UNLIMITED, StoreSettings

Report = Callable[[str, int, int | None], None]
"""Called with a stage's name, how much of it is done, and out of how much."""


def unreported(stage: str, done: int, total: int | None) -> None:
    """For callers that show no progress."""


class FileJob:
    def __init__(self, tracer: Tracer, reading: Reading, tracing: FileTracing, report: Report) -> None:
        self.tracer = tracer
        self.reading = reading
        self.tracing = tracing
        self.report = report
        self.earlier_posts = tracer.store.counts().get("posts", 0)
        """How many the store held before this job."""

    def trace(self, at_time: Callable[[int], None] = lambda time: None) -> None:
        """`at_time` is called between batches, with the time that the stream has reached."""
        done = 0

        def after_batch(posts: int, time: int | None) -> None:
            nonlocal done
            done += posts
            if time is not None:
                at_time(time)
            self.report("Tracing", done, self.reading.posts)

        self.report("Tracing", 0, self.reading.posts)
        self.tracing.run(after_batch)

    def copies(self) -> Iterator[list[CopyEvent]]:
        return self.tracing.events()


@contextmanager
def file_job(
    files: Iterable[Path | str],
    reading: ReadSettings | None = None,
    tracing: TraceSettings | None = None,
    store: StoreSettings | None = None,
    report: Report = unreported,
) -> Iterator[FileJob]:
    files, store = list(files), store or StoreSettings()
    with ExitStack() as stack:
        lanes = stack.enter_context(closing(Lanes()))
        paths = [Path(file) for file in files if isinstance(file, str | Path)]
        if sum(path.stat().st_size for path in paths if path.is_file()) > BYTES_WORTH_PROCESSES:
            lanes.start_processes()
        read = stack.enter_context(read_files(files, reading, lambda done, total: report("Reading", done, total)))
        opened = stack.enter_context(open_store(store, UNLIMITED))
        opened.keeps_authors = bool(store.redis or store.data)  # or it ends with the job, whose deletions come first
        read.fit_to(opened)
        expect_work(read.text_bytes)
        tracer = Tracer(opened, tracing)
        yield FileJob(tracer, read, stack.enter_context(closing(FileTracing(tracer, read, lanes))), report)
