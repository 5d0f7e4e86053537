"""Ids for the rows of tables that have none."""

from array import array

from streamer.records import Post, Record


class RowNumbers:
    """Rows count from 1. Among several files, the file's name comes before the number."""

    def __init__(self, *, several_files: bool) -> None:
        self.count = 0
        self._several_files = several_files
        self._prefix = ""
        self._earlier_files: set[int] = set()
        self._this_file = array("q")

    def start_file(self, name: str) -> None:
        self.count = 0
        self._prefix = f"{name}:" if self._several_files else ""
        self._earlier_files.update(self._this_file)
        self._this_file = array("q")

    def next_ids(self, rows: int) -> list[str]:
        """They are used up only when `count` is moved on."""
        return [f"{self._prefix}{number}" for number in range(self.count + 1, self.count + rows + 1)]

    def not_in_earlier_files(self, records: list[Record]) -> list[Record]:
        """Where files overlap, a row would otherwise be a copy of itself."""
        return list(filter(self._is_new, records)) if self._several_files else records

    def _is_new(self, post: Record) -> bool:
        if not isinstance(post, Post) or post.time is None:
            return True
        self._this_file.append(hash((post.time, post.author, post.text)))
        return self._this_file[-1] not in self._earlier_files
