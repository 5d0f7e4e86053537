"""What goes in: posts and deletions, already checked and with their times in microseconds."""

from msgspec import Struct

MAX_TEXT_CHARACTERS = 100_000
MAX_ID_BYTES = 1_000


class Post(Struct, gc=False, omit_defaults=True):
    id: str
    text: str
    created_at: int | None = None
    author: str | None = None
    observed_at: int | None = None
    edited_at: int | None = None
    repost_of: str | None = None
    quote_of: str | None = None
    reply_to: str | None = None
    platform: str | None = None
    url: str | None = None
    shared: bool = False
    """A platform's own share that does not name the post shared, such as a Telegram forward."""
    alias: str | None = None
    """Another id by which a deletion may name this post. Each edit may bring a new one."""
    author_alias: str | None = None
    """Another name by which a `delete_author` may name its author."""
    columns: dict[str, str] | None = None
    """The fields that the user asked to keep."""
    links: tuple[str, ...] = ()
    """The links in full, where the record has them apart from the text."""
    repost_author: str | None = None
    """Whose post this shares, where the record says so apart from the text."""
    numbered: bool = False
    """Whether the id was made up from the record's place in its file, and so says nothing of which post came first."""
    touched_at: int | None = None
    """When the platform last changed anything, perhaps only a reaction. It dates new words of a known post, no more."""

    @property
    def time(self) -> int | None:
        """When this wording appeared. Authors can forge `created_at`, so an observed time comes first."""
        seen = self.created_at if self.observed_at is None else self.observed_at
        if self.edited_at is None or seen is None:
            return self.edited_at if seen is None else seen
        return max(seen, self.edited_at)


def times_of(posts: list[Post]) -> list[int | None]:
    """Each `time`, sparing most posts the call."""
    return [post.created_at if post.observed_at is None and post.edited_at is None else post.time for post in posts]


class Delete(Struct, gc=False):
    delete: str


class DeleteAuthor(Struct, gc=False, omit_defaults=True):
    delete_author: str
    until: int | None = None
    """For an account that may return: only its posts up to this time are meant."""


Record = Post | Delete | DeleteAuthor


class Rejected(Struct, omit_defaults=True):
    """A record that could not be used, where it came from, and why."""

    reason: str
    record: str
    file: str | None = None
    line: int | None = None
    topic: str | None = None
    partition: int | None = None
    offset: int | None = None

    @property
    def explanation(self) -> str:
        """For a record from a file."""
        return f"{self.file}, line {self.line}: {self.reason}" if self.line else f"{self.file}: {self.reason}"
