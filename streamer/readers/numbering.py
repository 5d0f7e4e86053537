"""Ids for the rows of tables that have none."""

from array import array

from streamer.records import Post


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

    def next_id(self) -> str:
        self.count += 1
        return f"{self._prefix}{self.count}"

    def was_in_earlier_file(self, post: Post) -> bool:
        """Where files overlap, a row would otherwise be a copy of itself."""
        if not self._several_files or post.time is None:
            return False
        self._this_file.append(hash((post.time, post.author, post.text)))
        return self._this_file[-1] in self._earlier_files
