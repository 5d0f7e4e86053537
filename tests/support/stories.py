"""Generated chatter and stories, for tests of topics."""

import random
from itertools import count

from streamer.records import Post
from streamer.times import HOUR
from tests.support.posts import START

DAM = ["dam", "breach", "evacuate", "valley", "villages", "river", "sirens", "spillway"]
STRIKE = ["railway", "strike", "union", "commuters", "platform", "wages", "pickets", "timetable"]
RACE = ["marathon", "runners", "medal", "course", "cheering", "sunshine", "mile", "pace"]
BLAST = ["explosion", "smoke", "ambulance", "injured"]

_pick = random.Random(0)
EVERYDAY = ["".join(_pick.choices("bcdfghjkmnpqrtvwxz", k=6)) for _ in range(3000)]


class Writer:
    def __init__(self, seed=0):
        self.pick, self._ids = random.Random(seed), count()

    def texts(self, number, subject=(), always=()):
        """Each with three of the subject's words and some everyday ones; with no subject, chatter."""
        for _ in range(number):
            words = [*always, *self.pick.sample(subject, min(3, len(subject))), *self.pick.sample(EVERYDAY, 4)]
            self.pick.shuffle(words)
            yield " ".join(words)

    def posts(self, texts, start=0.0, end=1.0, name="post"):
        """Spread evenly between two hours of the stream."""
        texts = list(texts)
        return [
            Post(
                f"{name}-{next(self._ids)}",
                text,
                START + round((start + (end - start) * number / len(texts)) * HOUR),
                f"author{self.pick.randrange(10_000)}",
            )
            for number, text in enumerate(texts)
        ]

    def chatter(self, number, start=0.0, end=1.0):
        return self.posts(self.texts(number), start, end, "chatter")

    def story(self, subject, number, start=0.0, end=1.0, always=()):
        """Its posts' ids start with the subject's first word."""
        return self.posts(self.texts(number, subject, always), start, end, subject[0])


def in_order(*parts):
    return sorted((post for part in parts for post in part), key=lambda post: post.created_at)
