"""`streamer convert`: any supported format to post records."""

import sys
from itertools import islice

from streamer.cli.options import Files, ReadOptions

_BATCH_RECORDS = 2_000
_REJECTIONS_SHOWN = 20


def convert(files: Files, /, *, reading: ReadOptions = None) -> None:
    """Print files of any supported format as post records: deletions first, then posts in time order."""
    from streamer.readers.files import read_files
    from streamer.readers.messages import encode_record

    with read_files(files, reading) as read:
        for batch in read.batches(_BATCH_RECORDS):
            sys.stdout.buffer.write(b"\n".join(map(encode_record, batch)) + b"\n")
        sys.stdout.buffer.flush()
        formats = ", ".join(dict.fromkeys(file.format for file in read.inputs))
        counts = {"posts": read.posts, "deletions": read.deletions, "rejected": len(read.rejected)}
        summary = f"Read as {formats}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()) + "."
        reasons = [f"  {bad.explanation}" for bad in islice(read.rejected, _REJECTIONS_SHOWN)]
        print(summary, *reasons, *read.notes, sep="\n", file=sys.stderr)
