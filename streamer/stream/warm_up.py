"""Loads the compiled loops, compiling them the first time. As a module it fills the cache, for an image's build."""

from streamer.compiled import use_machine_code
from streamer.copies.tracer import Tracer
from streamer.records import Post
from streamer.store.settings import StoreSettings
from streamer.store.store import open_store

_TEXT = "The harbour master closed the eastern channel at noon after two tankers drifted from their moorings"


def warm_up() -> None:
    use_machine_code()
    with open_store(StoreSettings()) as scratch:
        Tracer(scratch).process([Post("1", _TEXT, 1), Post("2", f"Good morning! {_TEXT}, witnesses say", 2)])


if __name__ == "__main__":
    warm_up()
