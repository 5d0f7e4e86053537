"""How input is read. Nothing here is needed for a file whose format, columns and dates speak for themselves."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Literal, get_args

from streamer.errors import UsageError

JsonFormat = Literal[
    "streamer", "twitter-v1", "twitter-v2", "x-archive", "zeeschuimer", "bluesky", "bluesky-api", "mastodon", "reddit",
    "telegram", "telethon",
]  # fmt: skip
TableFormat = Literal[
    "twarc-csv", "academictwitter", "4cat", "cnt", "crowdtangle", "meta", "tiktok", "youtube", "twitwi", "table"
]
Format = Literal[JsonFormat, TableFormat]
JSON_FORMATS = get_args(JsonFormat)
ChosenRole = Literal["text", "id", "time", "author", "repost"]
NO_COLUMN = "none"


@dataclass(frozen=True, kw_only=True)
class ReadSettings:
    format: Format | None = None
    """The format of the input. Without it, it is recognised from the content."""
    text_column: str | None = None
    """Column or JSON field that holds the text."""
    id_column: str | None = None
    """Column that holds the post's id; none numbers the rows."""
    time_column: str | None = None
    """Column that holds the time; none takes the rows in their order."""
    author_column: str | None = None
    """Column that holds the author."""
    repost_column: str | None = None
    """Column that holds the id of the post that a row reposts, or yes and no."""
    keep_columns: tuple[str, ...] = ()
    """Columns or JSON fields to carry with each post, as in language,user.verified."""
    group_by: str | None = None
    """Keep this column, and count how text flows between its values."""
    since: str | None = None
    """Read only the posts from this time on, such as 2024-03-01."""
    until: str | None = None
    """Read only the posts before this time."""
    timezone: str | None = None
    """Zone of times that name none, such as Europe/Paris or +02:00 (UTC)."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """Order of dates such as 01/02/2024, where the file does not show it."""
    encoding: str = "utf-8"
    """Encoding of text files, such as cp1252 or utf-16."""
    skip_unreadable: bool = False
    """Go on even where over 1% of a file cannot be read, for one cause."""
    pseudonymise: bool = False
    """Replace accounts with pseudonyms, keyed by STREAMER_PSEUDONYM_KEY, before anything is stored."""

    def __post_init__(self) -> None:
        if self.format not in (None, *get_args(Format)):
            raise UsageError(f"--format must be one of {', '.join(get_args(Format))}")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise UsageError(f"--encoding {self.encoding} is not a known text encoding") from None
        self.zone()

    def chosen_columns(self) -> dict[ChosenRole, str]:
        return {role: name for role in get_args(ChosenRole) if (name := getattr(self, f"{role}_column"))}

    def kept_columns(self) -> tuple[str, ...]:
        """The keys of `Post.columns`, in the order asked for."""
        lists = [self.keep_columns] if isinstance(self.keep_columns, str) else self.keep_columns or ()
        names = [name.strip() for listed in lists for name in listed.split(",")]
        return tuple(filter(None, dict.fromkeys([*names, self.group_by])))

    def zone(self) -> tzinfo:
        if self.timezone is None or self.timezone.upper() == "UTC":
            return UTC
        try:
            if re.fullmatch(r"[+-]\d\d(:?\d\d)?", self.timezone):
                return datetime.fromisoformat(f"2000-01-01T00:00{self.timezone}").tzinfo or UTC
            from zoneinfo import ZoneInfo

            return ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise UsageError(f"--timezone {self.timezone} is unknown: write it like Europe/Paris or +02:00") from None
