"""What a report holds: the answers that its page would have asked a server for."""

from msgspec import Raw, json

from streamer.copies.cascades.reading import Cascade
from streamer.study.scope import Scope
from streamer.study.study import Study
from streamer.web.page import embeddable

_MOST_BYTES = 9_300_000


class Contents:
    """By the path that the page asks for. The most important come first, and what no longer fits is left out."""

    def __init__(self, study: Study, scope: Scope) -> None:
        self.study = study
        self.scope = scope
        """The posts that the report describes."""
        self.answers: dict[str, Raw] = {}
        self.featured: list[Cascade] = []
        """Cascades that other answers name, and that should therefore open."""
        self.room = _MOST_BYTES

    def add(self, path: str, answer: object, most_bytes: int = _MOST_BYTES) -> bool:
        """`path` is what follows /api/, with no percent-encoding. Tells whether the answer fitted."""
        encoded = embeddable(json.encode(answer))
        growth = len(encoded) - len(self.answers.get(path, b""))
        if fits := growth <= min(self.room, most_bytes):
            self.answers[path] = Raw(encoded)
            self.room -= growth
        return fits
