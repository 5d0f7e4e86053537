"""Times in the spellings that people and platforms use, as microseconds."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal, cast

import msgspec

from streamer.errors import StreamerError, UsageError
from streamer.readers.faults import UnreadableError
from streamer.readers.ids import is_rounded_for_display
from streamer.readers.settings import ReadSettings
from streamer.readers.zones import zone_of_label
from streamer.times import EPOCH, ONE_MICROSECOND, SECOND, from_datetime

Time = datetime | str | int | float

# The first and the last year are what programs write for no date, and such a post would be every origin.
_EARLIEST = from_datetime(datetime(2, 1, 1, tzinfo=UTC))
_LATEST = from_datetime(datetime(9999, 1, 1, tzinfo=UTC))
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = range(32_874, 54_789)  # 1990 to 2050
_SIXTIETHS = {f"{number:02}": number for number in range(60)}
_MAX_HOURS_KEPT = 50_000

_NUMBER = re.compile(r"(-?\d+(?:[.,]\d+)?)(?:[eE]\+?(-?\d{1,3}))?")
_PACKED_DATE = re.compile(r"(?:19|20)\d\d(?:0\d|1[012])[0-3]\d(?:\d{4}|\d{6})?")
_CLOCK = re.compile(
    r"(?:(?<=\d)T|\bat |\b)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s*([AaPp])\.?[Mm]\b\.?)?"
    r"(?:\s*((?:UTC|GMT)?\s?[+-]\d\d?(?::?\d\d)?\b|[A-Z][A-Za-z]{1,3}T\b|UTC\b|MSK\b|Z\b))?(?:\s*[(\[].*[)\]])?"
)
_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/. 年년]) ?(\d\d?)[-/. 月월] ?(\d{1,4})[.日일]?")


class DateReader:
    """Reads one file's times. With `learns`, a date such as 25/12/2024 settles the order for the others."""

    def __init__(self, settings: ReadSettings, note: Callable[[str], None], *, learns: bool) -> None:
        self.order: str | None = settings.date_order
        self.undecided: str | None = None
        """The first date that could not be read without knowing the order."""
        self._learns = learns and self.order is None
        self._zone = settings.zone()
        self._note = note
        self._zone_note = f"Times without a zone were taken as {settings.timezone or 'UTC (see --timezone)'}."
        self._read_number: Callable[[float], int] = _unix_time
        self._hours: dict[tuple[str, str], int] = {}
        """When each hour began, by what stands before and after its minutes and seconds."""

    def read(self, value: Time | None) -> int | None:
        if value is None:
            return None
        try:
            if not isinstance(value, str):
                time = self._instant(value) if isinstance(value, datetime) else _unix_time(value)
            elif not (text := value.strip()):
                return None
            elif text.isdecimal():
                time = self._read_number(int(text))
            # `fromisoformat` takes any character for the T, and so the offset of 2024-03-01+02:00 for a clock.
            elif text[-1] == "Z" or (text[-1] <= "9" and text[4:5] == "-" and text[10:11] not in ("+", "-")):
                try:
                    moment = datetime.fromisoformat(text)
                    time = from_datetime(moment) if moment.tzinfo else self._instant(moment)
                except ValueError:
                    time = self._read_by_hour(text)
            else:
                time = self._read_by_hour(text)
        except (ValueError, OverflowError):
            raise UnreadableError("not a date and time", value) from None
        if not _EARLIEST <= time <= _LATEST:
            raise UnreadableError("the time is out of range", value)
        return time

    def read_column(self, cells: list[str]) -> list[int | None]:
        """Most columns are in one form of ISO 8601 throughout."""
        try:
            return self.read_moments(msgspec.convert(cells, list[datetime]))
        except (msgspec.ValidationError, UnicodeError, UnreadableError):
            return list(map(self.read, cells))

    def read_moments(self, moments: list[datetime]) -> list[int | None]:
        """Without a call for each, where all have a zone or all are in UTC."""
        is_naive = bool(moments) and moments[0].tzinfo is None and self._zone is UTC
        epoch = EPOCH.replace(tzinfo=None) if is_naive else EPOCH
        try:
            times = [(moment - epoch) // ONE_MICROSECOND for moment in moments]
        except TypeError:
            times = []
        if not times or min(times) < _EARLIEST or max(times) > _LATEST:
            return list(map(self.read, moments))
        if is_naive:
            self._note(self._zone_note)
        return cast(list[int | None], times)

    def fit_numbers(self, cells: Sequence[str]) -> None:
        """Numbers are Unix times, unless all those of a column are a spreadsheet's days, or dates like 20240301."""
        numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
        if numbers and all(float(cell.replace(",", ".")) // 1 in _SPREADSHEET_DAYS for cell in numbers):
            self._read_number = self._spreadsheet_time
            self._note("Numbers in the time column were taken as a spreadsheet's days since 1900.")
        elif numbers and all(map(_PACKED_DATE.fullmatch, numbers)):
            self._read_number = self._packed_time
        else:
            self._read_number = _unix_time

    def _read_by_hour(self, text: str) -> int:
        """A spelled time is slow to read, and many posts share an hour."""
        head, _, rest = text.partition(":")
        minute, second, tail = (rest[:2], rest[3:5], rest[5:]) if rest[2:3] == ":" else (rest[:2], "00", rest[2:])
        if minute not in _SIXTIETHS or second not in _SIXTIETHS:
            return self._read_slowly(text)
        past = (60 * _SIXTIETHS[minute] + _SIXTIETHS[second]) * SECOND
        if (hour := self._hours.get((head, tail))) is None:
            if len(self._hours) > _MAX_HOURS_KEPT:
                self._hours.clear()
            hour = self._hours[head, tail] = self._read_slowly(text) - past
        return hour + past

    def _read_slowly(self, text: str) -> int:
        if len(text) > 100:
            raise ValueError
        if number := _NUMBER.fullmatch(text):
            if number[2] and is_rounded_for_display(number[1], int(number[2])):
                raise UnreadableError("the time was saved as a rounded number, as spreadsheets do", text)
            return self._read_number(float(text.replace(",", ".")))
        return self._instant(self._read_spelled(text))

    def _read_spelled(self, text: str) -> datetime:
        clock = _CLOCK.search(text)
        day = self._read_day((f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text).strip(" ,-@·|"))
        if not clock:
            return datetime(day.year, day.month, day.day)
        hour, minute, second, fraction, half, label = clock.groups()
        hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
        micros = int(fraction[:6].ljust(6, "0")) if fraction else 0
        moment = datetime(day.year, day.month, day.day, hours, int(minute), int(second or 0), micros)
        return datetime.combine(day, moment.time(), zone_of_label(label, moment, self._zone)) if label else moment

    def _read_day(self, text: str) -> date:
        readings = _possible_days(text)
        if None in readings:
            return readings[None]
        shown = [order for order in readings if order != "ymd"]
        if self._learns and len(shown) == 1:
            if self.order not in (None, shown[0]):
                raise StreamerError(f"some dates have the day first and some the month, as {text}: pass --date-order")
            self.order = shown[0]
        if self.order in readings:
            return readings[self.order]
        if self.order or not shown:
            raise UnreadableError("the date does not fit the order of day and month (see --date-order)", text)
        if len({readings[order] for order in shown}) == 1:
            return readings[shown[0]]
        self.undecided = self.undecided or text
        raise UnreadableError("the date may have the day or the month first; pass --date-order dmy or mdy", text)

    def _instant(self, moment: datetime) -> int:
        if moment.tzinfo is None:
            self._note(self._zone_note)
            moment = datetime.combine(moment, moment.time(), self._zone)  # quicker than replace
        return from_datetime(moment)

    def _spreadsheet_time(self, days: float) -> int:
        return self._instant(_SPREADSHEET_DAY_ZERO + timedelta(milliseconds=round(days * 86_400_000)))

    def _packed_time(self, digits: float) -> int:
        text = f"{digits:.0f}"
        return self._instant(datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}"))


def read_bound(settings: ReadSettings, name: Literal["since", "until"]) -> int | None:
    """Spelled like a file's times, and in their zone. A year or a month stands for its start."""
    value = getattr(settings, name)
    if value is None:
        return None
    text = str(value).strip()
    if re.fullmatch(r"\d{4}(-\d\d)?", text):
        text = f"{text}-01-01"[:10]
    dates = DateReader(settings, lambda _: None, learns=False)
    if _PACKED_DATE.fullmatch(text):
        dates.fit_numbers([text])
    try:
        return dates.read(text)
    except UnreadableError:
        raise UsageError(f"--{name} {value} is not a time: write it like 2024-03-01 or 2024-03-01T12:00Z") from None


def _unix_time(number: float) -> int:
    """Seconds, milliseconds, microseconds or nanoseconds: each unit's range ends in the year 5138."""
    size = abs(number)
    if size < 1e11:
        return round(number * SECOND)
    if size < 1e14:
        return round(number * 1_000)
    return round(number) if size < 1e17 else int(number) // 1_000


@lru_cache(maxsize=4_096)
def _possible_days(text: str) -> dict[str | None, date]:
    """The day under each order that gives one, or under None where the order is plain."""
    found = _NUMERIC_DATE.fullmatch(text)
    if not found:
        return {None: _day_with_month_name(text)}
    first, second, third = int(found[1]), int(found[3]), int(found[4])
    if len(found[1]) == 4:
        return {None: date(first, second, third)}
    orders = {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)}
    if found[2] == "." and second <= 12:
        del orders["mdy"]  # where dates are written with dots, the day comes first
    days: dict[str | None, date] = {}
    for order, (year, month, day) in orders.items():
        try:
            days[order] = date(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)
        except ValueError:
            continue
    if not days:
        raise ValueError
    return days


def _day_with_month_name(text: str) -> date:
    from dateutil.parser import parse

    if not re.search(r"[A-Za-z]{3}", text):
        raise ValueError
    # The parser fills in what is missing from its default, so only a whole date is the same under two.
    one, other = (parse(text, default=datetime(2000 + n * 4, 1 + n * 2, 1 + n), ignoretz=True) for n in (0, 1))
    if one != other or one.hour or one.minute or re.search(r"\b(?!AM|PM)[A-Z]{3,5}$", text):
        raise ValueError
    return date(one.year, one.month, one.day)
