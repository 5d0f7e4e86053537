"""One group's evidence as users read it. Names and texts are read from the posts, so deleted ones never show."""

from collections.abc import Iterable, Iterator
from datetime import datetime

import numpy as np
from msgspec import Struct

from streamer.arrays import run_starts
from streamer.compiled import Ints
from streamer.groups.activity import name_number
from streamer.groups.evidence import Evidence
from streamer.groups.signals import Signal, hashtag_pairs, links_of, signals_in
from streamer.store.keys import as_keys, digest
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import View
from streamer.times import to_datetime

_POSTS_PER_READ = 10_000
_LONGEST_TEXT = 300


class Member(Struct):
    author: str
    posts: int
    surprise: float
    first_at: datetime
    last_at: datetime


class Burst(Struct):
    """Members did one thing, with no pause longer than the group's `within_seconds`."""

    burst: int
    signals: list[Signal]
    pushed: str
    """The link, the hashtags, the passage, or the post that was reposted or replied to."""
    accounts: int
    crowd: int
    """Every account that did it then, members too."""
    first_at: datetime
    last_at: datetime


class Tie(Struct):
    """Two members that met more often than chance, and the surprise of that pair alone."""

    author: str
    other_author: str
    co_actions: int
    signals: list[Signal]
    surprise: float


class Case:
    """One group's members, bursts and posts."""

    def __init__(self, store: Store, evidence: Evidence) -> None:
        self._store, self.evidence = store, evidence

    def members(self, numbers: Iterable[int] | None = None) -> dict[int, Member]:
        """These or all, by their number in the evidence. One with no post left is not here."""
        surprises, (counts, firsts, lasts) = self.evidence.members["surprise"].tolist(), self._extents("member")
        posts = self._one_post_each(self._store.view(), "member", range(len(counts)) if numbers is None else numbers)
        return {
            at: Member(
                post.author or "", counts[at], round(surprises[at], 1), *map(to_datetime, (firsts[at], lasts[at]))
            )
            for at, post in posts.items()
        }

    def authors(self) -> list[str]:
        return [member.author for member in self.members().values()]

    def bursts(self, numbers: Iterable[int]) -> list[Burst]:
        """Their numbers count from 0, the least likely first."""
        view, (counts, firsts, lasts) = self._store.view(), self._extents("burst")
        posts = self._one_post_each(view, "burst", numbers)
        view.load_posts(digest(named) for post in posts.values() if (named := post.repost_of or post.reply_to))
        bursts = []
        for at, post in posts.items():
            thing, bits, crowd = self.evidence.bursts[at].tolist()
            signals, (first, last) = signals_in(bits), map(to_datetime, (firsts[at], lasts[at]))
            bursts.append(Burst(at, signals, _pushed(view, post, signals[0], thing), counts[at], crowd, first, last))
        return bursts

    def posts(self, places: Ints) -> Iterator[tuple[PostRow, int]]:
        """Those at these places in the evidence, each with the number of its burst."""
        held = self.evidence.posts[places]
        for part in in_parts(list(zip(as_keys(held["key"]), held["burst"].tolist(), strict=True)), _POSTS_PER_READ):
            posts = self._store.view().load_posts(key for key, _ in part)
            yield from ((posts[key], burst) for key, burst in part if key in posts)

    def ties(self) -> list[Tie]:
        names = {number: member.author for number, member in self.members().items()}
        return [
            Tie(min(names[one], names[other]), max(names[one], names[other]), met, signals_in(bits), round(surprise, 1))
            for one, other, surprise, met, bits in self.evidence.ties.tolist()
            if one in names and other in names
        ]

    def _extents(self, field: str) -> tuple[list[int], list[int], list[int]]:
        """For each member or burst: its posts, and their first and last time."""
        posts = self.evidence.posts
        order = np.argsort(posts[field], kind="stable")
        starts, times = run_starts(posts[field][order]), posts["time"][order]
        firsts, lasts = np.minimum.reduceat(times, starts), np.maximum.reduceat(times, starts)
        return np.diff(starts, append=len(posts)).tolist(), firsts.tolist(), lasts.tolist()

    def _one_post_each(self, view: View, field: str, numbers: Iterable[int]) -> dict[int, PostRow]:
        """For these members or bursts. Their other posts are read only where the first has gone."""
        posts, wanted, found = self.evidence.posts, list(numbers), dict[int, PostRow]()
        held = posts[np.isin(posts[field], wanted)]
        for tried in held[np.unique(held[field], return_index=True)[1]], held:
            tried = tried[~np.isin(tried[field], list(found))]
            keys = as_keys(tried["key"])
            here = view.load_posts(keys)
            for number, key in zip(tried[field].tolist(), keys, strict=True):
                if key in here:
                    found.setdefault(number, here[key])
        return {number: found[number] for number in wanted if number in found}


def _pushed(view: View, post: PostRow, signal: Signal, thing: int) -> str:
    if signal in ("link", "hashtags"):
        written = links_of(post) if signal == "link" else hashtag_pairs(post.text)
        return shortened(next((one for one in written if name_number(one) == thing), post.text))
    named = {"repost": post.repost_of, "reply": post.reply_to}.get(signal)
    if named and (original := view.post(digest(named))):
        return shortened(original.text)
    return shortened(post.text) if signal != "reply" and post.text else "A post that is not here"


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
