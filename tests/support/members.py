"""The posts of a cascade or a topic, as the store lists them."""

from typing import NamedTuple

from streamer.events import Match
from streamer.store.rows import member_key
from streamer.topics.queries import member_posts, topic_history


class Member(NamedTuple):
    post_id: str
    match: Match | None
    """Its edge in the cascade's tree. The origin has none."""


def cascade_members(tracer, cascade_id):
    """The origin, then by time, with reposts by id last."""
    view, key = tracer.store.view(), bytes.fromhex(cascade_id)
    posts = view.load_posts(map(member_key, view.cascade_posts.members([key])[key])).values()
    matches = {
        event.post_id: next((match for match in event.matches if match.cascade_id == cascade_id), None)
        for event in tracer.events(view, posts)
    }
    return [Member(post.id, matches.get(post.id)) for post in posts]


def topic_members(store, topic_id):
    """In time order."""
    history = topic_history(store, topic_id)
    return iter(member_posts(store.view(), history.members).values() if history else ())
