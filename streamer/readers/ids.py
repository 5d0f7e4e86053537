"""Ids as exact strings, whatever a spreadsheet or a float has made of them."""

import re

from streamer.readers.faults import UnreadableError

Id = str | int | float

_FLOAT_DIGITS = 15
_EXPONENT_FORM = re.compile(r"(\d(?:[.,]\d+)?)[eE]\+(\d{1,3})")
_GUARDED = re.compile(r"""="([^"]+)"|'([^']+)'?|"(\d+)\"""")  # how ids are kept from a spreadsheet's rounding
_POINT_FORM = re.compile(r"(\d+)[.,]0+")


class RuinedIdError(UnreadableError):
    def __init__(self, value: Id) -> None:
        super().__init__("the id was saved as a rounded number, as spreadsheets do, and its digits are lost", value)


def exact_id(value: Id) -> str:
    """Any string stands as it is, except for the exponent form of a number."""
    if isinstance(value, float):
        return cell_id(repr(value))
    if isinstance(value, int):
        return str(value)
    if "+" not in value or not (found := _EXPONENT_FORM.fullmatch(value)):
        return value
    mantissa, exponent = found[1].replace(",", "."), int(found[2])
    if exponent >= _FLOAT_DIGITS or is_rounded_for_display(mantissa, exponent):
        raise RuinedIdError(value)
    return f"{float(f'{mantissa}e{exponent}'):.0f}"


def is_rounded_for_display(mantissa: str, exponent: int) -> bool:
    """Spreadsheets save the six digits that they show, while R's 1e+05 is exact."""
    return exponent >= 9 and len(mantissa.replace(".", "")) <= 6


def cell_id(cell: str) -> str:
    """In a table, 12.0 is the id 12 in a column that was held as floats."""
    if cell.isalnum():
        return cell
    if guarded := _GUARDED.fullmatch(cell):
        return guarded[guarded.lastindex or 0]
    if not cell.endswith("0") or not (found := _POINT_FORM.fullmatch(cell)):
        return exact_id(cell)
    if len(found[1]) > _FLOAT_DIGITS:
        raise RuinedIdError(cell)
    return found[1]


def is_ruined(cell: str) -> bool:
    return optional_id(cell, in_cell=True) is None


def optional_id(value: Id | None, *, in_cell: bool = False) -> str | None:
    """A ruined reference or author is dropped: it would point at the wrong post or merge accounts."""
    if value is None or value == "":
        return None
    try:
        return cell_id(str(value)) if in_cell else exact_id(value)
    except RuinedIdError:
        return None


def looks_rounded(post_id: str) -> bool:
    """A spreadsheet that shows a long number in full writes zeros after the digits that it keeps."""
    return len(post_id) > _FLOAT_DIGITS and post_id.isdigit() and not post_id[_FLOAT_DIGITS:].strip("0")
