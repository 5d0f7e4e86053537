"""Invented posts, and what a store has made of them."""

import random

from msgspec.structs import replace

from streamer.copies.cascades.reading import Cascades
from streamer.records import Post
from streamer.store.activity import SERIES
from streamer.times import SECOND
from tests.support.members import cascade_members

START = 1_709_251_200 * SECOND  # 1 March 2024

DAM = "The river authority confirmed tonight that the northern dam has cracked and three villages must evacuate"
VOTE = "Ballot machines in twelve counties were secretly connected to foreign servers during the overnight count"
CURE = "Drinking warm lemon water with baking soda every morning removes heavy metals according to leaked research"


def post(post_id, text, second=0, author=None, **fields):
    return Post(str(post_id), text, START + round(second * SECOND), author, **fields)


def gibberish(seed, words=14):
    """A text that shares nothing with any other seed's."""
    pick = random.Random(seed)
    return " ".join("".join(pick.choices("bcdfghjkmnpqrstvwxz", k=7)) for _ in range(words))


def mutating_stream(pick, size):
    """Texts that are copied, edited, cut, stitched and reposted, many of them within the same second."""
    posts = []
    for number in range(size):
        words, other = (pick.choice(posts).text.split() if posts else [] for _ in range(2))
        way, fields = pick.choice(["new", "new", "same", "edit", "cut", "stitch", "repost"]), {}
        if way == "new" or len(words) < 8:
            words = gibberish(pick.random(), pick.choice([10, 16, 34])).split()
        elif way == "edit":
            words[pick.randrange(len(words))] = gibberish(pick.random(), 1)
        elif way == "cut":
            words = words[pick.randrange(len(words) // 2) :][: pick.randrange(8, 20)]
        elif way == "stitch":
            words = words[:16] + other[-16:]
        elif way == "repost":
            original = pick.choice([earlier for earlier in posts if earlier.repost_of is None])
            words, fields = pick.choice([[], original.text.split()]), {"repost_of": original.id}
        posts.append(post(number, " ".join(words), number // 2, pick.choice("abcdef"), **fields))
    return posts


def in_batches(pick, records):
    while records:
        size = pick.choice([1, 1, 2, 5, 20])
        yield records[:size]
        records = records[size:]


def final_events(tracer):
    view = tracer.store.view()
    return {event.post_id: event for event in tracer.events(view, [post for _, post in view.all_posts()])}


def results(tracer):
    """Every field of the events, cascades and counts, but for what tells how they came about: ids and revisions."""
    reader = Cascades(tracer)
    listed = list(reader.listed())
    members = {cascade.cascade_id: cascade_members(tracer, cascade.cascade_id) for cascade in listed}
    names = {one.cascade_id: (one.origin_id, one.text, [m.post_id for m in members[one.cascade_id]]) for one in listed}
    events = {
        post_id: replace(
            event, revision=0, matches=[replace(m, cascade_id=names.get(m.cascade_id)) for m in event.matches]
        )
        for post_id, event in final_events(tracer).items()
    }
    cascades = sorted((names[one.cascade_id], repr(replace(one, cascade_id=""))) for one in listed)
    counts = tracer.store.counts()
    return events, cascades, {name: counts.get(name, 0) for name in SERIES}, dict(tracer.store.view().activity.scan())
