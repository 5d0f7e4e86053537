"""Times are whole microseconds since 1970, UTC; lengths of time are microseconds too."""

import re
from datetime import UTC, datetime, timedelta

from streamer.errors import UsageError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ONE_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}


def to_datetime(time: int) -> datetime:
    return EPOCH + ONE_MICROSECOND * time


def from_datetime(moment: datetime) -> int:
    return (moment - EPOCH) // ONE_MICROSECOND


def parse_duration(text: str) -> int:
    """`90s`, `15m`, `12h`, `7d` or `2w`. A bare number is seconds."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([wdhms]?)", text.strip().lower())
    if not found or not float(found[1]):
        raise UsageError(f"{text!r} is not a length of time: write it like 90s, 15m, 12h or 7d")
    return round(float(found[1]) * _UNITS[found[2] or "s"])


def format_duration(length: int) -> str:
    """The inverse of `parse_duration`, in the largest unit that fits whole."""
    unit = next((unit for unit in "dhm" if length % _UNITS[unit] == 0), "s")
    return f"{length / _UNITS[unit]:g}{unit}"
