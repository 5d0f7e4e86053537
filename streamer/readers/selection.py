"""Which posts, and which of their columns, the user asked for."""

from streamer.errors import StreamerError, UsageError
from streamer.readers.dates import read_bound
from streamer.readers.settings import ReadSettings
from streamer.records import Post, Record

PLATFORM = "platform"


class Period:
    """From --since up to, but not including, --until."""

    def __init__(self, settings: ReadSettings) -> None:
        self.since, self.until = read_bound(settings, "since"), read_bound(settings, "until")
        if self.since is not None and self.until is not None and self.since >= self.until:
            raise UsageError("--since must be before --until")
        self.outside = 0
        self.untimed = 0

    def select(self, records: list[Record], *, live: bool) -> list[Record]:
        """Deletions hold at any time. A live post without a time gets one later, so it stays."""
        if self.since is None and self.until is None:
            return records
        return [record for record in records if not isinstance(record, Post) or self._holds(record.time, live)]

    def _holds(self, time: int | None, live: bool) -> bool:
        if time is None:
            self.untimed += not live
            return live
        is_inside = (self.since is None or self.since <= time) and (self.until is None or time < self.until)
        self.outside += not is_inside
        return is_inside


class KeptColumns:
    def __init__(self, settings: ReadSettings, optional: tuple[str, ...]) -> None:
        self.names = (*settings.kept_columns(), *optional)
        self._unseen = set(settings.kept_columns())

    def complete(self, records: list[Record], file_platform: str | None) -> None:
        """Readers give the columns that a record has, even empty. Only those with a value are carried on."""
        if not self.names:
            return
        wants_platform = PLATFORM in self.names
        for post in records:
            if isinstance(post, Post):
                found = post.columns or {}
                if wants_platform and not found.get(PLATFORM) and (platform := post.platform or file_platform):
                    found[PLATFORM] = platform
                if self._unseen:
                    self._unseen.difference_update(found)
                post.columns = (found if all(found.values()) else {n: v for n, v in found.items() if v}) or None

    def check_all_seen(self, header: str) -> None:
        if missing := [name for name in self.names if name in self._unseen]:
            raise StreamerError(
                f"no post has the column {missing[0]!r} that --keep-columns or --group-by names{header}"
            )


def keep_platform(post: Post) -> Post:
    """Among the files of several platforms, the platform is a column without being asked for."""
    if post.platform:
        post.columns = {PLATFORM: post.platform, **(post.columns or {})}
    return post
