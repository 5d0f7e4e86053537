"""Second names: a Mastodon server's own id for a post, the new id of an edit on X, an account's number."""

from collections.abc import Callable

_GENERATION_SIZE = 500_000


class Aliases:
    """Holds the latest 500,000 to 1,000,000 names. `disguise` puts them in the form that records will have."""

    def __init__(self, disguise: Callable[[str], str] = str) -> None:
        self._disguise = disguise
        self._newer: dict[str, str] = {}
        self._older: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._newer)

    def __contains__(self, alias: str) -> bool:
        alias = self._disguise(alias)
        return alias in self._newer or alias in self._older

    def remember(self, alias: str, name: str) -> None:
        if len(self._newer) >= _GENERATION_SIZE:
            self._older, self._newer = self._newer, {}
        self._newer[self._disguise(alias)] = self._disguise(name)

    def resolve(self, alias: str) -> str:
        return self._newer.get(alias) or self._older.get(alias, alias)
