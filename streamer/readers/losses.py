"""Stop where one cause costs a file so many records that its results would mislead."""

import re
from collections import Counter

from streamer.errors import StreamerError
from streamer.readers.faults import NO_TEXT, NOT_UTF8
from streamer.records import Rejected

_MAX_SHARE = 0.01
_FEWEST = 10

_PARTICULARS = re.compile(r""": ['"].*|\d+""", re.DOTALL)
_CURES = {
    NOT_UTF8: "If it mixes encodings, save all of it as UTF-8, or read each part with its own --encoding",
    "not a date": "Name the right column with --time-column, or write the times like 2024-03-01 12:00",
    "the record has no id": "Name the right column with --id-column, or pass --id-column none to number the rows",
    "the id was saved": "Export the ids as text, or pass --id-column none to number the rows",
    "the row has": "Save the table again, with quotes around the cells that hold its separator",
    "a quoted cell": "Save the table again, with the quotation marks inside cells doubled",
}


class Losses:
    """The rejections of one file."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, Rejected] = {}

    def add(self, rejected: list[Rejected]) -> None:
        for bad in rejected:
            cause = _PARTICULARS.sub("", bad.reason)
            self._counts[cause] += 1
            self._first.setdefault(cause, bad)

    def check(self, records_read: int) -> None:
        """A row without text, such as a picture's, loses nothing."""
        total = records_read + self._counts.total()
        for cause, count in self._counts.most_common():
            if cause != NO_TEXT and count >= _FEWEST and count > _MAX_SHARE * total:
                first = self._first[cause]
                cure = next(
                    (cure for start, cure in _CURES.items() if first.reason.startswith(start)), "Mend these records"
                )
                raise StreamerError(
                    f"{count:,} of {total:,} records cannot be read, for one cause. {first.explanation}."
                    f" {cure}. To go on without them, pass --skip-unreadable"
                )
