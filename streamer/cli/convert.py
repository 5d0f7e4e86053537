"""`streamer convert`: any supported format to post records."""

import sys
from itertools import islice

from streamer.cli.options import Files, ReadOptions

_BATCH_RECORDS = 2_000
_REJECTIONS_SHOWN = 20


def convert(files: Files, /, *, options: ReadOptions = None) -> None:
    """Print files of any supported format as post records: deletions first, then posts in time order."""
    from streamer.readers.files import read_files
    from streamer.readers.messages import encode_record

    with read_files(files, options) as reading:
        for batch in reading.batches(_BATCH_RECORDS):
            sys.stdout.buffer.write(b"\n".join(map(encode_record, batch)) + b"\n")
        sys.stdout.buffer.flush()
        formats = ", ".join(dict.fromkeys(file.format for file in reading.inputs))
        counts = {"posts": reading.posts, "deletions": reading.deletions, "rejected": len(reading.rejected)}
        summary = f"Read as {formats}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()) + "."
        reasons = [f"  {bad.explanation}" for bad in islice(reading.rejected, _REJECTIONS_SHOWN)]
        print(summary, *reasons, *reading.notes, sep="\n", file=sys.stderr)
