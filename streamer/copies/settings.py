"""How copies are found. These belong to the store: its first process fixes them, and later ones may leave them out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from streamer.errors import UsageError
from streamer.times import parse_duration

Model = Literal["multinomial", "idf", "bernoulli"]

DEFAULT_MODEL: Model = "multinomial"
DEFAULT_WINDOW = 7
LONGEST_WINDOW = 20


@dataclass(frozen=True, kw_only=True)
class TraceSettings:
    model: Model | None = None
    """The Naive Bayes model that picks each passage's source (multinomial)."""
    window: int | None = None
    """Words in each sliding window (7)."""
    ignore: Path | None = None
    """A UTF-8 file of boilerplate that never counts as copied, one phrase a line."""

    def __post_init__(self) -> None:
        if self.window is not None and not 4 <= self.window <= LONGEST_WINDOW:
            raise UsageError(f"--window must be from 4 to {LONGEST_WINDOW} words")
        if self.model not in (None, "multinomial", "idf", "bernoulli"):
            raise UsageError("--model must be multinomial, idf or bernoulli")

    def ignored_phrases(self) -> list[str] | None:
        if self.ignore is None:
            return None
        try:
            lines = self.ignore.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise UsageError(f"{self.ignore} is not UTF-8: save it with that encoding") from None
        return sorted({line.strip() for line in lines} - {""})


@dataclass(frozen=True, kw_only=True)
class CoordinationSettings:
    coordination_interval: str = "60s"
    """Accounts that post the same text within this time of each other are linked."""
    coordination_weight: int = 2
    """How many different texts two accounts must share in this way."""

    def __post_init__(self) -> None:
        parse_duration(self.coordination_interval)
        if self.coordination_weight < 1:
            raise UsageError("--coordination-weight must be 1 or more")
