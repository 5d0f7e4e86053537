"""Converts the topics that format 1 stored. Each keeps its id, its dates, its words, its links and its members."""

import numpy as np
from msgspec import Struct, msgpack

from streamer.arrays import first_places
from streamer.store.rows import Tombstone
from streamer.store.store import Store
from streamer.store.tables import Write
from streamer.store.timeline import MOMENT
from streamer.topics.live import profiles
from streamer.topics.live.baseline import PRIOR_TEXTS, Baseline
from streamer.topics.live.recent import PostReader, Posts
from streamer.topics.live.rolls import as_bytes, in_time_order, tally
from streamer.topics.live.schema import MEMBER, Followed, MonitorState, Profile, Roll, TopicRow, Word
from streamer.topics.live.storage import TopicStorage
from streamer.topics.live.story import Story
from streamer.topics.live.usage import Usage
from streamer.topics.method.evidence import MAX_NORMAL_SHARE

_OLD_MEMBER = np.dtype([("key", "<u8"), ("text", "<u4"), ("author", "<u4"), ("words", "<u2")])
_OLD_NAMES = b"monitor", b"topics", b"topics:by-latest", b"topics:by-size"


class _Portrait(Struct, array_like=True):
    words: list[str]


class _Step(Struct, array_like=True):
    """One run's view of a topic. A member has a bit for each of the portrait's words that it holds."""

    run_at: int
    at: int
    portrait: _Portrait
    members: bytes


class _Row(Struct, array_like=True):
    key: bytes
    emerged_at: int
    seen_at: int
    timed: bool
    burst: float
    latest: _Portrait
    peak: _Portrait
    sizes: list[int]
    posts: int = 0
    parent: bytes | None = None
    merged_into: bytes | None = None
    live: bool = True


class _Tracked(Struct, array_like=True):
    row: _Row
    signature: dict[int, float]
    keywords: list[int]


class _State(Struct, array_like=True):
    version: int = 0
    ran_at: int | None = None
    window_posts: int = 0
    taught_until: int | None = None
    baseline: tuple[int, float, bytes, bytes] = (0, 0.0, b"", b"")
    live: list[_Tracked] = []


def upgrade_topics(store: Store) -> None:
    """Once the posts are in the new format. It is one commit, so it can be tried again, and then does nothing."""
    home, call, storage = store.keys.prefixes[0], store.connection.call, TopicStorage(store)
    if not (stored := call("HGET", home + b"monitor", "state")):
        return
    old = msgpack.decode(stored, type=_State)
    rows = sorted((msgpack.decode(row, type=_Row) for row in call("HVALS", home + b"topics")), key=_age)
    keywords, baseline = {topic.row.key: topic.keywords for topic in old.live}, _baseline(*old.baseline)
    state = MonitorState(storage.version() + 1, old.ran_at, old.ran_at, old.taught_until)
    writes: list[Write] = [*storage.baseline_writes(baseline), *((0, ("UNLINK", home + name)) for name in _OLD_NAMES)]
    for before in rows:
        shard = store.keys.shard_of[before.key[0]]
        name = store.keys.prefixes[shard] + b"t:" + before.key
        steps = [msgpack.decode(step, type=_Step) for step in call("ZRANGE", name, 0, -1)]
        roll, posts = _members(store, steps)
        row = _row(before, steps, roll)
        row.children = [other.key for other in rows if other.parent == row.key]
        profile = _profile(posts, keywords[row.key], baseline) if row.key in keywords and len(posts) else None
        row.live = profile is not None
        writes.append((shard, ("UNLINK", name)))
        if profile:
            state.followed.append(row.key)
            story = Story(row, Followed(profile, len(roll), len(roll)), roll.tobytes())
            story.stored = 0
            writes += storage.story_writes(story)
        else:
            writes += storage.topic_writes(row, roll)
    storage.commit(state, writes, [], {})


def _age(row: _Row) -> tuple[int, bytes]:
    return row.emerged_at, row.key


def _baseline(time: int, texts: float, terms: bytes, figures: bytes) -> Baseline:
    table = np.frombuffer(figures, "<f4").reshape(-1, 5)
    return Baseline(time, texts, np.frombuffer(terms, "<u4"), table[:, 0], table[:, 1])


def _members(store: Store, steps: list[_Step]) -> tuple[Roll, Posts]:
    """Without those that are deleted. One that has expired takes the time of the first run that had it."""
    old = np.frombuffer(b"".join(step.members for step in steps), _OLD_MEMBER)
    times = np.repeat([step.at for step in steps], [len(step.members) // _OLD_MEMBER.itemsize for step in steps])
    roll = np.zeros(len(old), MEMBER)
    roll["key"], roll["text"], roll["author"], roll["time"] = old["key"], old["key"], old["author"], times
    roll = roll[first_places(roll["key"])]
    view, keys = store.view(), as_bytes(roll["key"])
    present = view.load_posts(keys)
    posts = PostReader(store).read(np.array([(post.time, key) for key, post in present.items()], MOMENT))
    stored = np.zeros(len(posts), MEMBER)
    for field in ("key", "time", "wording", "text", "author"):
        stored[field] = posts.facts[field]
    expired = [key not in present and not isinstance(view.posts.get(key), Tombstone) for key in keys]
    return in_time_order(np.concatenate([stored, roll[np.array(expired, bool)]])), posts


def _row(old: _Row, steps: list[_Step], roll: Roll) -> TopicRow:
    witnesses: dict[str, bytes] = {}
    for step in steps:
        members = np.frombuffer(step.members, _OLD_MEMBER)
        members = members[np.isin(members["key"], roll["key"])]
        for bit, word in enumerate(step.portrait.words):
            for key in as_bytes(members["key"][members["words"] >> bit & 1 > 0][:1]):
                witnesses.setdefault(word, key)
    name, latest = (
        [Word(word, witnesses[word]) for word in portrait.words if word in witnesses]
        for portrait in (old.latest if old.live else old.peak, old.latest)
    )
    return TopicRow(
        old.key, old.emerged_at, old.timed, old.burst, name, latest, tally(roll), old.parent, [], old.merged_into
    )


def _profile(posts: Posts, keywords: list[int], baseline: Baseline) -> Profile | None:
    """What a live topic needs in order to go on. None if no post that is left has its words."""
    usage, normal = Usage(posts, []), (baseline.of(np.array(keywords))[0] + 1) / (baseline.texts + PRIOR_TEXTS)
    core = dict(zip(keywords, np.minimum(normal, MAX_NORMAL_SHARE).tolist(), strict=True))
    profile = Profile(keywords[0], core, int(posts.facts["time"][0]), -len(usage.first_posts))
    for text in range(len(usage.first_posts)):
        profiles.teach(profile, usage.terms_of(text), profile.born + text)
    terms, frequencies = profiles.common_terms(profile)
    profiles.weigh(profile, terms, frequencies, (baseline.of(terms)[0] + 1) / (baseline.texts + PRIOR_TEXTS), 0)
    return profile if profile.texts else None
