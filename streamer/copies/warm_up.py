"""Loads the compiled loops ahead of need. The first time it compiles them, so an installation runs it as a module."""

import numpy as np

from streamer.compiled import use_machine_code
from streamer.copies.matching.attribution import Method, attribute
from streamer.copies.matching.candidates import asking, find_candidates
from streamer.copies.matching.disputes import quotes_dispute
from streamer.copies.matching.texts import TextReader

_CLAIM = "Rusty nails alone cause tetanus in gardeners"
_METHOD = Method(0, 7)


def warm_up() -> None:
    use_machine_code()
    attribute(TextReader().read([_CLAIM, _CLAIM]).words, np.array([1]), np.array([0]), _METHOD)
    find_candidates(asking(*np.zeros((4, 1), np.int64)), [])
    quotes_dispute([("False", _CLAIM)])


def _warm_up_the_watchlist() -> None:
    """Left out of a process's start, since it loads word frequencies."""
    from streamer.copies.watchlist.index import Segment, hits_in

    reader = TextReader()
    hits_in([Segment({b"": _CLAIM}, reader, _METHOD)], reader.read([_CLAIM]), 1)


if __name__ == "__main__":
    warm_up()
    _warm_up_the_watchlist()
