"""Records with everything worked out that needs no store."""

from collections.abc import Sequence

from streamer.copies.wordings import WordingReader
from streamer.records import Delete, DeleteAuthor, Post, Record
from streamer.store.keys import digest
from streamer.store.postings import as_keys


class Batch:
    """A deletion holds even before its post arrives, so deletions and posts need no order between them."""

    def __init__(self, records: Sequence[Record], reader: WordingReader) -> None:
        self.posts = [record for record in records if isinstance(record, Post)]
        others = (
            [record for record in records if not isinstance(record, Post)] if len(self.posts) < len(records) else []
        )
        self.deleted = [digest(record.delete) for record in others if isinstance(record, Delete)]
        self.deleted_authors = [record.delete_author for record in others if isinstance(record, DeleteAuthor)]
        self.keys = [digest(post.id) for post in self.posts]
        self.times = [post.time for post in self.posts]
        self.wordings = reader.read([post.text for post in self.posts])
        self.variants = as_keys(self.wordings.ids)
        self.word_counts = self.wordings.word_counts()
