"""Which layout a header has, and which of its columns plays each role."""

import re
from collections.abc import Sequence

from streamer.readers.settings import NO_COLUMN, ChosenRole, ReadSettings
from streamer.readers.tables import (
    academictwitter,
    cnt,
    crowdtangle,
    fourcat,
    generic,
    meta,
    tiktok,
    twarc_csv,
    twitwi,
    youtube,
)
from streamer.readers.tables.layout import NO_VALUE, Layout, Role, Row, plain_name

LAYOUTS = (
    twarc_csv.LAYOUT, academictwitter.LAYOUT, fourcat.LAYOUT, cnt.LAYOUT, crowdtangle.GROUP_LAYOUT, crowdtangle.LAYOUT,
    meta.LAYOUT, tiktok.COMMENTS, tiktok.VIDEOS, youtube.COMMENTS, youtube.VIDEOS, twitwi.LAYOUT, generic.LAYOUT,
)  # fmt: skip

_CODE = re.compile(r"[{}<>=]")  # a line of JavaScript or HTML may have a word such as `tweet`, and is no header


class Columns:
    def __init__(self, header: Sequence[str], settings: ReadSettings) -> None:
        self.header = list(header)
        names = [(plain_name(name), at) for at, name in enumerate(header) if not _CODE.search(name)]
        self.positions = {name: at for name, at in reversed(names) if name}
        self.layout = self._layout(settings)
        self._passed_over: set[int] = set()
        self.roles = {role: found for role in self.layout.columns if (found := self._find(role))}
        self.chosen = settings.chosen_columns()
        self.missing: list[ChosenRole] = []
        """Roles whose flag names a column that is not there."""
        self.no_reference = set(self.layout.no_reference)
        self.shows_tweets = self.shows_tweet_ids = False
        """Whether the cells are plainly tweets, and their ids, whatever the columns are called."""
        self._consulted: dict[int, None] = {}
        for role, name in self.chosen.items():
            self._choose(role, name)
        self._find_clock()

    @property
    def has_html(self) -> bool:
        """Whether the texts are as a platform escapes them. Any other table's are taken as they are."""
        if self.layout is not generic.LAYOUT:
            return self.layout.has_html
        return self.shows_tweets or any(map(generic.OF_PLATFORM_WITH_HTML.search, self.positions))

    @property
    def has_tweet_ids(self) -> bool:
        if self.layout is not generic.LAYOUT or "id" not in self.roles or self.chosen.get("time") == NO_COLUMN:
            return False
        names = {plain_name(self.name("id")), plain_name(self.name("text"))}
        return self.shows_tweet_ids or not generic.OF_TWEETS.isdisjoint(names)

    @property
    def written_by_r(self) -> bool:
        """R writes NA for a missing value."""
        return self.layout is academictwitter.LAYOUT

    def name(self, role: Role) -> str:
        return self.header[self.roles[role][0]]

    def listed(self) -> str:
        return ", ".join(repr(name[:40]) for name in self.header[:40])

    def used(self) -> dict[str, str]:
        """The role of each column that has decided something."""
        used: dict[str, str] = {}
        for role, positions in [*self.roles.items(), ("detail", list(self._consulted))]:
            for at in positions:
                used.setdefault(self.header[at], role)
        return used

    def position(self, name: str) -> int | None:
        """Of a column that the user names, in its own spelling or in any case."""
        return self.header.index(name) if name in self.header else self.positions.get(plain_name(name))

    def cell(self, row: Row, name: str) -> str:
        at = self.positions.get(name)
        if at is None or (cell := row[at].strip()) in NO_VALUE:
            return ""
        self._consulted[at] = None
        return cell

    def pass_over(self, role: Role) -> None:
        """Give the role to the next column whose name fits, if there is one."""
        self._passed_over.update(self.roles.pop(role))
        if found := self._find(role):
            self.roles[role] = found
            self._find_clock()

    def _layout(self, settings: ReadSettings) -> Layout:
        named = [layout for layout in LAYOUTS if layout.name == settings.format] or list(LAYOUTS)
        return next((layout for layout in named if layout.fits(self.positions)), named[-1])

    def _find(self, role: Role) -> list[int]:
        for group in self.layout.columns[role].split():
            found = [self.positions[name] for name in group.split("+") if name in self.positions]
            if found and self._passed_over.isdisjoint(found):
                return found
        return []

    def _find_clock(self) -> None:
        if self.roles.get("time") == [self.positions.get("date")] and "time" in self.positions:
            self.roles["clock"] = [self.positions["time"]]

    def _choose(self, role: ChosenRole, name: str) -> None:
        self.roles.pop(role, None)
        if (position := self.position(name)) is not None:
            self.roles[role] = [position]
        elif name != NO_COLUMN:
            self.missing.append(role)
        elif role == "time":
            for other in ("observed", "edited", "touched"):
                self.roles.pop(other, None)
