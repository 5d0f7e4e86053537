"""The published window experiment, through Streamer's own models.

usage: python -m benchmarks.wikipedia ARTICLES.jsonl[.gz]      (20 or more long articles, each a record with `text`)

The classes are 1,500 random windows from ten articles, and the first halves of 1,500 pairs of windows from ten others.
Each second half, 0, 1 or 2 words further on, should be assigned to its partner.
"""

import random
import statistics
import sys

from benchmarks.classifier import WindowClassifier, sliding_windows
from benchmarks.streams import read_posts
from streamer.copies.matching.bayes import MODELS
from streamer.copies.settings import DEFAULT_WINDOW

PUBLISHED = {"multinomial": (99.9, 93.3, 85.8), "idf": (99.5, 93.0, 86.1)}
DRAWS, WINDOWS, OFFSETS = 10, 1500, (0, 1, 2)


def accuracy(articles, model, offset, draw):
    pick = random.Random(draw)
    chosen = pick.sample(articles, 20)
    background = pick.sample([window for article in chosen[:10] for window in article], WINDOWS)
    pairs = pick.sample(
        [pair for article in chosen[10:] for pair in zip(article, article[offset:], strict=False)], WINDOWS
    )
    classes = pick.sample(background + [first for first, _ in pairs], 2 * WINDOWS)  # so that ties fall by chance
    classifier = WindowClassifier(classes, model)
    return 100 * statistics.mean(classes[classifier.classify(second)] == first for first, second in pairs)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    articles = [sliding_windows(post["text"].lower().split(), DEFAULT_WINDOW) for post in read_posts(sys.argv[1])]
    for model in MODELS:
        print(model)
        for offset in OFFSETS:
            draws = [accuracy(articles, model, offset, draw) for draw in range(DRAWS)]
            published = f"published {PUBLISHED[model][offset]}" if model in PUBLISHED else ""
            print(
                f"  offset {offset}  {statistics.mean(draws):5.1f}% (sd {statistics.stdev(draws):.1f})  {published}",
                flush=True,
            )


if __name__ == "__main__":
    main()
