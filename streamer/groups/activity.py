"""Who did what, and when: the stored posts as arrays.

Accounts are numbered by name, and posts by time, account and text. So ids and the order of arrival decide nothing.
"""

import re
from array import array
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from streamer.arrays import NONE, Lookup
from streamer.compiled import Ints
from streamer.groups.signals import HASHTAGS, LINK, PASSAGE, REPLY, REPOST, hashtag_pairs, links_of, site_of
from streamer.store.keys import as_numbers, digest
from streamer.store.rows import CascadeRow, PostRow, member_is_repost, member_key
from streamer.store.store import Store
from streamer.store.tables import in_parts

_CASCADES_PER_READ = 2000
_ADDRESSEE = re.compile(r"\s*@(\w+)")
_UNKNOWN = 0
_ABSENT = -1


@dataclass
class Activity:
    """An action is a post's use of one thing: a post that it reposts or answers, a passage, a link, two hashtags."""

    names: list[str]

    # For each post that has an author and a time.
    keys: Ints
    times: Ints
    accounts: Ints
    is_repost: Ints

    # For each action on a thing that is used more than once.
    posts: Ints
    signals: Ints
    things: Ints
    sources: Ints
    """Where the thing came from: a post's author, or a link's site. Any other thing is its own source."""


def read_activity(
    store: Store, since: int | None = None, until: int | None = None, *, every_signal: bool = True
) -> Activity:
    """Of the posts with since <= time < until. It is quicker for only reposts and passages."""
    notes = _Notes(every_signal)
    for key, post in store.view().all_posts():
        if not post.timed or post.author is None:
            continue
        if (since is None or post.time >= since) and (until is None or post.time < until):
            notes.add(key, post, post.author)
    return notes.activity(*_passages(store))


def name_number(name: str) -> int:
    return int.from_bytes(digest(name), "little", signed=True)


class _Notes:
    """Flat arrays, since an object for each post would take ten times the memory."""

    def __init__(self, every_signal: bool) -> None:
        self._every_signal = every_signal
        self.accounts: dict[str, int] = {}
        self._keys = bytearray()
        self._posts = array("q")  # time, account, whether a repost, checksum of the text
        self._actions = array("q")  # post, signal, source
        self._things = bytearray()
        self._sources: dict[str, int] = {}
        self._originals: dict[bytes, bytes] = {}

    def add(self, key: bytes, post: PostRow, author: str) -> None:
        number = len(self._posts) // 4
        account = self.accounts.setdefault(author, len(self.accounts))
        self._keys += key
        self._posts.extend((post.time, account, bool(post.role), crc32(post.text.encode())))
        if post.role:
            self._add_repost(number, key, post)
        elif self._every_signal:
            self._add_content(number, post)

    def _add_content(self, number: int, post: PostRow) -> None:
        text = post.text
        if post.reply_to is not None:
            addressee = _ADDRESSEE.match(text)
            self._act(number, REPLY, digest(post.reply_to), addressee[1] if addressee else None)
        if post.links or "://" in text:
            for link in links_of(post):
                self._act(number, LINK, digest(link), site_of(link))
        for pair in hashtag_pairs(text):
            self._act(number, HASHTAGS, digest(pair), None)

    def _add_repost(self, number: int, key: bytes, post: PostRow) -> None:
        if post.repost_of is not None:
            thing = digest(post.repost_of)
            if post.wording != key:
                self._originals[post.wording] = min(thing, self._originals.get(post.wording, thing))
        elif post.wording != key:
            thing = post.wording
        elif post.text.strip():  # too slight to have a wording that others share
            thing = digest(post.text)
        else:
            return
        self._act(number, REPOST, thing, post.repost_author)

    def _act(self, post: int, signal: int, thing: bytes, source: str | None) -> None:
        self._actions.extend((post, signal, _UNKNOWN if source is None else self._source(source)))
        self._things += thing

    def _source(self, name: str) -> int:
        return self._sources.get(name) or self._sources.setdefault(name, name_number(name.casefold()))

    def activity(self, cascades: Ints, pasted: Ints) -> Activity:
        """Takes the cascade and the key of each post of a passage."""
        names, keys = sorted(self.accounts), np.frombuffer(self._keys, "<i8")
        times, accounts, is_repost, checksums = np.frombuffer(self._posts, np.int64).reshape(-1, 4).T
        accounts = np.argsort([self.accounts[name] for name in names])[accounts]
        once = np.unique(keys, return_index=True)[1]  # a scan may give a row twice while others write
        order = once[np.lexsort((checksums[once], accounts[once], times[once]))]
        numbers = np.full(len(keys), _ABSENT)
        numbers[order] = np.arange(len(order))

        authors = np.array([self._source(name) for name in names], np.int64)[accounts]
        posts, signals, things, sources = self._noted_actions(keys, authors)
        posts = np.append(numbers[posts], _looked_up(pasted, keys[once], numbers[once], _ABSENT))
        signals = np.append(signals, np.full(len(pasted), PASSAGE))
        things, sources = np.append(things, cascades), np.append(sources, cascades)
        _, distinct_things, uses = np.unique(things, return_inverse=True, return_counts=True)
        kept = (posts != _ABSENT) & (uses[distinct_things] > 1)
        return Activity(
            names=names,
            keys=keys[order],
            times=times[order],
            accounts=accounts[order],
            is_repost=is_repost[order],
            posts=posts[kept],
            signals=signals[kept],
            things=things[kept],
            sources=sources[kept],
        )

    def _noted_actions(self, keys: Ints, authors: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """Their posts, signals, things and sources, with what only the other posts could tell."""
        posts, signals, sources = np.frombuffer(self._actions, np.int64).reshape(-1, 3).T
        things = np.frombuffer(self._things, "<i8")
        # A repost that is known only by its text joins those that name the post with that text.
        things = _looked_up(things, as_numbers(self._originals), as_numbers(self._originals.values()), things)
        return posts, signals, things, _looked_up(things, keys, authors, np.where(sources == _UNKNOWN, things, sources))


def _passages(store: Store) -> tuple[Ints, Ints]:
    """The cascade and the key of each post that is no repost, in the cascades that have two or more."""
    rows = store.view().cascades.scan()
    shared = {key: None for key, row in rows if isinstance(row, CascadeRow) and row.posts - row.reposts > 1}
    cascades, posts = bytearray(), bytearray()
    for part in in_parts(list(shared), _CASCADES_PER_READ):
        for cascade, members in store.view().cascade_posts.members(part).items():
            keys = [member_key(member) for member in members if not member_is_repost(member)]
            cascades += cascade * len(keys)
            posts += b"".join(keys)
    return np.frombuffer(cascades, "<i8"), np.frombuffer(posts, "<i8")


def _looked_up(asked: Ints, keys: Ints, values: Ints, otherwise: Ints | int) -> Ints:
    places = Lookup(keys, distinct=True).find(asked)
    return np.where(places == NONE, otherwise, np.append(values, 0)[places])
