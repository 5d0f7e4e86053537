"""Loads the compiled loops ahead of need. The first time it compiles them, so an installation runs it as a module."""

import numpy as np

from streamer.compiled import use_machine_code
from streamer.copies.matching.attribution import Method, accepted_pairs, attribute
from streamer.copies.matching.texts import TextReader


def warm_up() -> None:
    use_machine_code()
    words = TextReader().read(["one text", "and another"]).words
    for judge in attribute, accepted_pairs:
        judge(words, np.array([1]), np.array([0]), Method(0, 7))


if __name__ == "__main__":
    warm_up()
