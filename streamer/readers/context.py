"""What the readers of all formats share while they work through an input."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec import Raw, json

from streamer.readers.dates import DateReader
from streamer.readers.faults import FAULTS, check_limits, excerpt, explain
from streamer.readers.kept import kept_fields
from streamer.readers.selection import KeptColumns, Period
from streamer.readers.settings import ReadSettings
from streamer.records import DeleteAuthor, Post, Record, Rejected

Source = TypeVar("Source")


class Context:
    def __init__(self, settings: ReadSettings, *, live: bool, optional_columns: tuple[str, ...] = ()) -> None:
        self.settings = settings
        self.live = live
        """Messages are answered one by one, while files are read to their end first."""
        self.notes: dict[str, None] = {}
        self.rejected: list[Rejected] = []
        self.file: str | None = None
        self.line: int | None = None
        self.formats: dict[str, None] = {}
        """Those met in this file, the first first."""
        self.dates = DateReader(settings, self.note, learns=False)
        self.period = Period(settings)
        self.kept = KeptColumns(settings, optional_columns)
        self.header = ""
        """The names of the last table's columns, for messages."""
        self.columns: dict[str, str] = {}
        """The role of each of this file's columns that decided something."""
        self.ruined_ids = ""
        """Says which ids were given up for row numbers."""
        self._returns: dict[str, int] = {}
        self.pseudonyms = None
        if settings.pseudonymise:
            from streamer.readers.pseudonyms import Pseudonyms

            self.pseudonyms = Pseudonyms(self.note)

    def start_file(self, name: str) -> None:
        self.file, self.line, self.formats, self.columns = name, None, {}, {}
        self.dates = DateReader(self.settings, self.note, learns=True)

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def read_each(
        self,
        sources: Iterable[Source],
        read: Callable[[Source], list[Record]],
        show: Callable[[Source], bytes] = bytes,  # type: ignore[assignment]
    ) -> list[Record]:
        """A fault costs only the source that it is in."""
        records: list[Record] = []
        for source in sources:
            try:
                found = read(source)
                check_limits(found)
                records += found
            except FAULTS as fault:
                self.reject(fault, show(source))
        return records

    def reject(self, fault: Exception, source: bytes) -> None:
        """A broken record cannot be searched for accounts, so under --pseudonymise none of it is kept."""
        is_open = self.pseudonyms is None
        reason = explain(fault, source, quote_value=is_open)
        self.rejected.append(Rejected(reason, excerpt(source) if is_open else "", self.file, self.line))

    def take_rejected(self) -> list[Rejected]:
        taken, self.rejected = self.rejected, []
        return taken

    def with_fields(self, records: list[Record], source: bytes | Raw) -> list[Record]:
        """Give the posts of a JSON record its kept fields, unless a record inside it has given its own."""
        if self.kept.names:
            for post in records:
                if isinstance(post, Post) and post.columns is None:
                    post.columns = kept_fields(json.decode(source), self.kept.names)
        return records

    def finish(self, records: list[Record], file_platform: str | None = None) -> list[Record]:
        """What is done alike to the records of every format."""
        self.kept.complete(records, file_platform)
        if pseudonyms := self.pseudonyms:
            if self.live:
                pseudonyms.forget_if_full()
            records = list(map(pseudonyms.disguise_accounts, records))
            if self.live:  # files wait until every author is known
                records = [pseudonyms.disguise_words(one) if isinstance(one, Post) else one for one in records]
        return self.period.select(records, live=self.live)

    def note_return(self, account: str, time: int) -> None:
        """An account is active again. A file's reader can then spare the posts that it had before it left."""
        if not self.live:
            name = self.pseudonyms.account(account) if self.pseudonyms else account
            self._returns[name] = max(time, self._returns.get(name, time))

    def has_returned(self, gone: DeleteAuthor) -> bool:
        return gone.until is not None and self._returns.get(gone.delete_author, gone.until) > gone.until
