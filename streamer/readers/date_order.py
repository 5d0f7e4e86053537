"""Hold back the part of a file whose dates, such as 01/02/2024, cannot be read until a later one shows their order."""

import marshal
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.numbering import RowNumbers
from streamer.readers.spool import Spool
from streamer.records import Record

Block = TypeVar("Block", bound=list[Any] | tuple[Any, ...])


def read_once_order_is_known(
    blocks: Iterable[Block], read: Callable[[Block], list[Record]], context: Context, numbers: RowNumbers
) -> Iterator[list[Record]]:
    dates = context.dates
    rows_done = numbers.count
    with Spool(bytes, len) as waiting:
        for block in blocks:
            records = read(block)
            if dates.undecided is None:
                rows_done = numbers.count
                yield records
                continue
            context.take_rejected()
            waiting.extend([marshal.dumps(block)])  # unlike MessagePack, it keeps the marks of undecodable bytes
            if dates.order:
                dates.undecided, numbers.count = None, rows_done
                yield from (read(marshal.loads(held)) for held in waiting)
                waiting.close()
    if dates.undecided:
        raise StreamerError(
            f"dates such as {dates.undecided} may have the day or the month first, and none shows which;"
            " pass --date-order dmy or --date-order mdy"
        )
