"""Which layout a header has, and which of its columns plays each role."""

from collections.abc import Sequence

from streamer.readers.settings import NO_COLUMN, ChosenRole, ReadSettings
from streamer.readers.tables import cnt, crowdtangle, fourcat, generic, meta, twarc_csv
from streamer.readers.tables.layout import NO_VALUE, Layout, Row, plain_name

LAYOUTS = (
    twarc_csv.LAYOUT, fourcat.LAYOUT, cnt.LAYOUT, crowdtangle.GROUP_LAYOUT, crowdtangle.LAYOUT, meta.LAYOUT,
    generic.LAYOUT,
)  # fmt: skip


class Columns:
    def __init__(self, header: Sequence[str], settings: ReadSettings) -> None:
        self.header = header
        self.positions = {plain_name(name): at for at, name in reversed(list(enumerate(header)))}
        self.positions.pop("", None)
        self.layout = self._layout(settings)
        self.roles = {role: found for role, names in self.layout.columns.items() if (found := self._find(names))}
        self.chosen = settings.chosen_columns()
        self.missing: list[ChosenRole] = []
        """Roles whose flag names a column that is not there."""
        self.no_reference = {"0", "-1"} if self.layout is generic.LAYOUT else set()
        """What some tools write where a row refers to no post."""
        for role, name in self.chosen.items():
            self._choose(role, name)
        if self.roles.get("time") == [self.positions.get("date")] and "time" in self.positions:
            self.roles["clock"] = [self.positions["time"]]

    def position(self, name: str) -> int | None:
        """Of a column that the user names, in its own spelling or in any case."""
        return self.header.index(name) if name in self.header else self.positions.get(plain_name(name))

    def cell(self, row: Row, name: str) -> str:
        at = self.positions.get(name)
        return "" if at is None or (cell := row[at].strip()) in NO_VALUE else cell

    def _layout(self, settings: ReadSettings) -> Layout:
        named = [layout for layout in LAYOUTS if layout.name == settings.format] or list(LAYOUTS)
        return next((layout for layout in named if layout.fits(self.positions)), named[-1])

    def _find(self, names: str) -> list[int]:
        for group in names.split():
            if found := [self.positions[name] for name in group.split("+") if name in self.positions]:
                return found
        return []

    def _choose(self, role: ChosenRole, name: str) -> None:
        self.roles.pop(role, None)
        if (position := self.position(name)) is not None:
            self.roles[role] = [position]
        elif name != NO_COLUMN:
            self.missing.append(role)
        elif role == "time":
            self.roles.pop("observed", None)
            self.roles.pop("edited", None)
