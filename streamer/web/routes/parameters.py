"""Parameters that routes share."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Query

from streamer.times import from_datetime
from streamer.web.routing import body_up_to

_FROM_THE_LAST_PAGE = "The `next` of the page before."
_MOST_TEXT_BYTES = 1_300_000  # the longest text, with every character escaped

Since = Annotated[datetime | None, Query(description="ISO 8601 or Unix time, inclusive. With no zone it is UTC.")]
Until = Annotated[datetime | None, Query(description="ISO 8601 or Unix time, exclusive. With no zone it is UTC.")]
Size = Annotated[int, Query(ge=1, le=1_000_000_000, description="In posts.")]
Limit = Annotated[int, Query(ge=1, le=500)]
Place = Annotated[str | None, Query(pattern="^([0-9a-f]{2}){1,1100}$", description=_FROM_THE_LAST_PAGE)]
Offset = Annotated[int, Query(ge=0, le=1_000_000_000, description=_FROM_THE_LAST_PAGE)]
TextBody = Annotated[bytes, Depends(body_up_to(_MOST_TEXT_BYTES))]


def as_time(moment: datetime | None) -> int | None:
    return None if moment is None else from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def as_place(cursor: str | None) -> bytes | None:
    return bytes.fromhex(cursor) if cursor else None
