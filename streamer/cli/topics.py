"""`streamer topics`: the topics of files, on standard output."""

import sys
from itertools import chain
from typing import TYPE_CHECKING

from streamer.cli.options import Files, ReadOptions, TopicOptions

if TYPE_CHECKING:
    from streamer.topics.finder import Topic

_BATCH_RECORDS = 20_000
_ROWS_SHOWN = 10


def topics(files: Files, /, *, reading: ReadOptions = None, clustering: TopicOptions = None) -> None:
    """Cluster all the posts as one window, and print one topic a line, the largest first."""
    from msgspec.json import Encoder

    from streamer.cli import summary
    from streamer.readers.files import read_files
    from streamer.topics.finder import find_topics, standing_posts

    with (
        summary.progress_bar() as report,
        read_files(files, reading, lambda done, total: report("Reading", done, total)) as read,
    ):
        posts = standing_posts(chain.from_iterable(read.batches(_BATCH_RECORDS)))
        report("Clustering", 0, None)
        found = find_topics(posts, clustering)
        sys.stdout.buffer.write(Encoder().encode_lines(found))
        sys.stdout.buffer.flush()
        summary.show_input(read)
        _show(found, len(posts))


def _show(found: "list[Topic]", posts: int) -> None:
    from rich.table import Column

    from streamer.cli.summary import console, plain, table
    from streamer.plurals import counted

    held = sum(topic.size for topic in found)
    console.print(f"Found {counted(len(found), 'topic')}, with {held:,} of {counted(posts, 'post')}.", soft_wrap=True)
    numbers = (Column(name, justify="right", no_wrap=True) for name in ("posts", "texts", "authors"))
    listing = table("\nLargest topics", *numbers, Column("terms", ratio=1, no_wrap=True))
    listing.expand = True
    for topic in found[:_ROWS_SHOWN]:
        counts = f"{topic.size:,}", f"{topic.distinct_texts:,}", f"{topic.distinct_authors or '-'}"
        listing.add_row(*counts, plain(", ".join(topic.terms)))
    if found:
        console.print(listing)
