"""Check what a table's names suggest against its first cells, and settle what they leave open."""

import re
from collections.abc import Callable, Sequence

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.ids import is_ruined
from streamer.readers.tables import cnt, generic
from streamer.readers.tables.columns import Columns
from streamer.readers.tables.header import check_columns
from streamer.readers.tables.layout import NO, NO_VALUE, YES, Role, Row, plain_name

_DAY = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[ -]\w{3,9}[ -]\d{4}|\w{3,9} \d\d?, \d{4})"
_DATE = re.compile(rf"{_DAY}.{{0,30}}")
_NO_PROSE = re.compile(rf"[-+\d.,:E]+|https?://\S+|{_DAY}[-+ T\d:.Z]*")
_SIGNS_OF_X = re.compile(r"https?://t\.co/|^RT @\w+:")
_FLAGS = {"true", "false", "yes", "no"}
_ROWS_TO_JUDGE_IDS = 20


class _Sample:
    def __init__(self, columns: Columns, rows: Sequence[Row]) -> None:
        self._columns = columns
        self._rows = rows

    def at(self, *positions: int) -> list[str]:
        """The cells that are filled."""
        cells = (row[at].strip() for at in positions for row in self._rows if at < len(row))
        return [cell for cell in cells if cell not in NO_VALUE]

    def of(self, role: Role) -> list[str]:
        return self.at(*self._columns.roles.get(role, ()))


def fit_to_cells(columns: Columns, rows: Sequence[Row], context: Context) -> None:
    roles, sample = columns.roles, _Sample(columns, rows)
    if "repost" in columns.chosen and "repost" in roles and _is_yes_or_no(sample.of("repost")):
        roles["shared"] = roles.pop("repost")
    if "shared" in roles and not _is_yes_or_no(sample.of("shared")):
        del roles["shared"]  # a count of shares
    if columns.layout is generic.LAYOUT:
        _check_guesses(columns, sample, context)
        columns.no_reference -= set(sample.of("id"))
        columns.shows_tweets = any(map(_SIGNS_OF_X.search, sample.of("text")))
        columns.shows_tweet_ids = columns.shows_tweets and _are_long_numbers(sample.of("id"))
        if "time" not in roles and "time" not in columns.chosen and "observed" not in roles:
            _find_time_by_content(columns, sample)
    if columns.layout is not cnt.LAYOUT:  # whose times are seconds from any origin
        context.dates.fit_numbers(sample.of("time"))
    references = {cell for role in ("repost", "quote", "reply") for cell in sample.of(role)} - columns.no_reference
    if "id" not in columns.chosen and not references and any(map(is_ruined, sample.of("id"))):
        context.ruined_ids = f"A spreadsheet has rounded the ids in {columns.name('id')!r}"
        context.note(f"{context.ruined_ids}. Nothing refers to them, so the rows were numbered.")
        del roles["id"]


def _check_guesses(columns: Columns, sample: _Sample, context: Context) -> None:
    """A column whose cells belie its name gives way to the next whose name fits."""

    def is_no_text(cells: list[str]) -> bool:
        is_named_so = plain_name(columns.name("text")) == "text"
        return (_are_flags(cells) and len(cells) > is_named_so) or (
            not is_named_so and all(map(_NO_PROSE.fullmatch, cells))
        )

    def is_no_id(cells: list[str]) -> bool:
        """Such as the id of an account or a thread, under which different posts would be edits of one."""
        texts = len(set(sample.of("text")))
        return _are_flags(cells) or (texts >= _ROWS_TO_JUDGE_IDS and 2 * len(set(cells)) < texts <= len(cells))

    tests: dict[Role, Callable[[list[str]], bool]] = {
        "text": is_no_text,
        "id": is_no_id,
        "time": lambda cells: not any(sign.isdigit() for cell in cells for sign in cell),
        "author": _are_flags,
    }
    for role, is_belied in tests.items():
        doubt = ""
        while role in columns.roles and role not in columns.chosen and (cells := sample.of(role)) and is_belied(cells):
            shown = "" if context.settings.pseudonymise else f", such as {cells[0][:40]!r},"
            doubt = f"the cells of {columns.name(role)!r}{shown} are not a post's {role}"
            context.note(f"T{doubt[1:]}.")
            columns.pass_over(role)
        check_columns(columns, f" ({doubt})")


def _find_time_by_content(columns: Columns, sample: _Sample) -> None:
    """Missing a time column would put a newest-first file in the wrong order."""
    used = {position for positions in columns.roles.values() for position in positions}
    dated = [
        position
        for position in range(len(columns.header))
        if position not in used and (cells := sample.at(position)) and all(map(_DATE.fullmatch, cells))
    ]
    if len(dated) > 1:
        names = " and ".join(repr(columns.header[position]) for position in dated)
        raise StreamerError(f"the columns {names} hold dates; name the posts' time with --time-column")
    if dated:
        columns.roles["time"] = dated


def _are_flags(cells: Sequence[str]) -> bool:
    return all(cell.lower() in _FLAGS for cell in cells)


def _are_long_numbers(cells: Sequence[str]) -> bool:
    return all(len(digits := cell.strip("'=\"")) in (17, 18, 19) and digits.isdecimal() for cell in cells)


def _is_yes_or_no(cells: Sequence[str]) -> bool:
    return all(cell.lower() in YES or cell.lower() in NO for cell in cells)
