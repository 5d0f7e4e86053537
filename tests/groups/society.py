"""A generated society: planted teams among accounts that coincide for every innocent reason.

Those reasons are unequal activity, waking hours, viral posts, fan communities, live events and habitual hashtags.
"""

import random
from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate, count, cycle

from streamer.records import Post
from streamer.times import SECOND
from tests.support.posts import START

HOUR, DAY = 3600, 86400
TACTICS = "repost", "reply", "passage", "link", "hashtags", "mixed", "client"
"""A `client` team reposts one account, every time."""


@dataclass(frozen=True)
class Team:
    tactic: str
    accounts: int
    bursts: int = 12
    seconds: int = 60
    """How long each burst lasts."""
    turnout: float = 0.7


def usual_teams(seed, bursts=1.0, sets=1):
    """Each tactic within a minute and a half, and each but `client` within the hour."""
    pick = random.Random(seed)
    quick = [
        Team(tactic, pick.randint(6, 40), round(bursts * pick.randint(7, 14)), pick.choice([20, 60, 90]), 0.8)
        for tactic in TACTICS * sets
    ]
    slow = [
        Team(tactic, pick.randint(6, 40), round(bursts * pick.randint(12, 22)), HOUR, 0.55)
        for tactic in TACTICS[:-1] * sets
    ]
    return quick + slow


class Society:
    """`posts` are in order of time, and `teams` has the accounts of each. Times are rounded down to `tick` seconds."""

    def __init__(self, seed, size=10_000, teams=(), *, days=7, idols=3, fans_lag=1800, tick=1):
        self._pick = pick = random.Random(seed)
        self._days, self._tick, self._ids = days, tick, count()
        self._vocabulary = ["".join(pick.choices("bcdfghjkmnpqrstvwxz", k=7)) for _ in range(20_000)]
        self.accounts = [f"account{number}" for number in range(max(size // 14, 2 * sum(t.accounts for t in teams)))]
        weights = [pick.lognormvariate(0, 1.1) for _ in self.accounts]
        self._by_hour = [
            list(accumulate(weight * _wakefulness(hour, number) for number, weight in enumerate(weights)))
            for hour in range(24)
        ]
        self.posts = []
        free = pick.sample(self.accounts, len(self.accounts))
        self.teams = [[free.pop() for _ in range(team.accounts)] for team in teams]
        for team, accounts in zip(teams, self.teams, strict=True):
            self._plant(team, accounts)
        for share, add in (
            (0.12, self._viral),
            (0.10, lambda: self._community(idols, fans_lag)),
            (0.05, self._live_event),
            (0.03, self._habitual_hashtags),
            (0.30, self._small_spread),
        ):
            wanted = len(self.posts) + share * size
            while len(self.posts) < wanted:
                add()
        while len(self.posts) < size:
            self._add(self._text(), at := self._moment(), self._someone(at))
        self.posts.sort(key=lambda post: post.created_at)

    def _plant(self, team, accounts):
        pick, client = self._pick, self._pick.choice(self.accounts)
        signals = cycle(TACTICS[:5] if team.tactic == "mixed" else [team.tactic])
        for _ in range(team.bursts):
            signal, start = next(signals), self._moment()
            born = start - pick.uniform(300, 2 * HOUR)
            act = self._thing("repost", born, client) if signal == "client" else self._thing(signal, born)
            for account in accounts:
                if pick.random() < team.turnout:
                    act(start + pick.uniform(0, team.seconds), account)
            self._spread(act, start, pick.choice([0, 0, 1, 3, 8]), 2 * HOUR)

    def _viral(self):
        start = self._moment()
        self._spread(self._thing(self._pick.choice(TACTICS[:4]), start), start, self._pick.randint(150, 700), 240)

    def _small_spread(self):
        start, accounts = self._moment(), min(150, round(1.5 * self._pick.paretovariate(1.1)))
        lag = self._pick.lognormvariate(7.5, 1.2)
        self._spread(self._thing(self._pick.choice(TACTICS[:5]), start), start, accounts, lag)

    def _community(self, idols, lag):
        """Fans repost and answer the same few accounts, and pass the same links and hashtags around."""
        pick = self._pick
        fans = {fan: pick.betavariate(1.3, 2.6) for fan in pick.sample(self.accounts, pick.randint(12, 60))}
        sources = pick.sample(self.accounts, idols)
        for _ in range(pick.randint(25, 70)):
            start = self._moment()
            signal = pick.choice(["repost", "repost", "repost", "reply", "link", "hashtags"])
            act = self._thing(signal, start, pick.choice(sources))
            for fan, keenness in fans.items():
                if pick.random() < keenness:
                    act(start + lag * pick.lognormvariate(0, 1.6), fan)

    def _live_event(self):
        pick, start, tags = self._pick, self._moment(), self._tags(3)
        for account in {self._someone(start) for _ in range(200)}:
            for _ in range(pick.randint(1, 6)):
                peak = start + 900 * pick.randrange(8)
                self._add(
                    f"{self._text()} {' '.join(tags[: pick.randint(2, 3)])}", peak + pick.expovariate(1 / 90), account
                )

    def _habitual_hashtags(self):
        tags = " ".join(self._tags(3))
        for account in self._pick.sample(self.accounts, self._pick.randint(3, 12)):
            for _ in range(self._pick.randint(3, 25)):
                self._add(f"{self._text()} {tags}", self._moment(), account)

    def _spread(self, act, start, accounts, lag):
        for _ in range(accounts):
            at = start + lag * self._pick.lognormvariate(0, 1.5)
            act(at, self._someone(at))

    def _thing(self, signal, born, source=None):
        """A function that makes an account use a new thing."""
        pick, text = self._pick, self._text()
        if signal in ("repost", "reply"):
            original = self._add(text, born, source or self._someone(born))
            if signal == "repost":
                return lambda at, by: self._add(f"RT @{original.author}: {text}", at, by, repost_of=original.id)
            return lambda at, by: self._add(f"@{original.author} {self._text()}", at, by, reply_to=original.id)
        if signal == "passage":
            return lambda at, by: self._add(f"{text} {self._text(pick.randrange(3))}".strip(), at, by)
        if signal == "link":
            link = f"https://site{pick.randrange(3000)}.example/{self._text(1)}"
            return lambda at, by: self._add(f"{self._text()} {link}?utm_source={pick.randrange(9)}", at, by)
        tags = " ".join(self._tags(pick.randint(2, 4)))
        return lambda at, by: self._add(f"{self._text()} {tags}", at, by)

    def _add(self, text, at, author, **fields):
        time = START + int(at // self._tick) * self._tick * SECOND
        self.posts.append(Post(f"p{next(self._ids)}", text, time, author, **fields))
        return self.posts[-1]

    def _someone(self, at):
        totals = self._by_hour[int(at // HOUR) % 24]
        return self.accounts[bisect(totals, self._pick.random() * totals[-1])]

    def _moment(self):
        return DAY * self._pick.randrange(self._days) + self._pick.triangular(0, DAY, 0.7 * DAY)

    def _text(self, words=12):
        return " ".join(self._pick.choices(self._vocabulary, k=words))

    def _tags(self, tags):
        return [f"#{word}" for word in self._pick.sample(self._vocabulary, tags)]


def _wakefulness(hour, account):
    """A third of the accounts each live in one of three time zones."""
    return 0.1 if (hour + 5 * (account % 3)) % 24 < 8 else 1.0


def scores(teams, groups):
    """Precision, recall and F1 over accounts, and F1 over the pairs that are put together."""
    planted = {account: number for number, team in enumerate(teams) for account in team}
    flagged = [account for group in groups for account in group]
    right = sum(account in planted for account in flagged)
    true_pairs, found_pairs = ({(a, b) for one in sets for a in one for b in one if a < b} for sets in (teams, groups))
    return {
        "precision": right / len(flagged) if flagged else 1.0,
        "recall": right / len(planted),
        "f1": 2 * right / (len(flagged) + len(planted)),
        "pair_f1": 2 * len(true_pairs & found_pairs) / (len(true_pairs) + len(found_pairs)),
    }
