"""Zeeschuimer's captures of X, as 4CAT imports them. `timestamp_collected` is not the post's time."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.markup import decode_entities
from streamer.readers.platforms.tweets import Entities, expanded_links, finish_tweet
from streamer.records import Post, Record


class _Node(Struct, gc=False):
    """X's web API wraps everything in layers of `result`, `tweet` and `legacy`, so one type serves for all."""

    result: "_Node | None" = None
    tweet: "_Node | None" = None
    legacy: "_Node | None" = None
    core: "_Node | None" = None
    user_results: "_Node | None" = None
    note_tweet: "_Node | None" = None
    note_tweet_results: "_Node | None" = None
    retweeted_status_result: "_Node | None" = None
    edit_control: "_Node | None" = None
    entities: Entities | None = None
    entity_set: Entities | None = None
    rest_id: str | None = None
    text: str | None = None
    full_text: str | None = None
    created_at: str | None = None
    screen_name: str | None = None
    user_id_str: str | None = None
    initial_tweet_id: str | None = None
    quoted_status_id_str: str | None = None
    in_reply_to_status_id_str: str | None = None


class _Capture(Struct, gc=False):
    source_platform: str
    data: Raw


_NOTHING = _Node()
_decode_capture = msgspec.json.Decoder(_Capture).decode
_decode_node = msgspec.json.Decoder(_Node).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    return "source_platform" in fields and "data" in fields


def read(source: bytes, context: Context) -> list[Record]:
    capture = _decode_capture(source)
    if capture.source_platform not in ("twitter.com", "x.com"):
        reason = "only Zeeschuimer's captures of X are read; export others from 4CAT as CSV"
        raise UnreadableError(reason, capture.source_platform)
    tweet = _inside(_decode_node(capture.data))
    legacy = _inside(tweet.legacy)
    if not tweet.rest_id or legacy.full_text is None:
        raise UnreadableError("the capture has no rest_id or no text")
    retweeted = _inside(legacy.retweeted_status_result)
    post = Post(
        id=tweet.rest_id,
        text=_whole_text(retweeted) or _whole_text(tweet),
        created_at=context.dates.read(legacy.created_at),
        author=_screen_name(tweet),
        repost_of=retweeted.rest_id,
        quote_of=legacy.quoted_status_id_str,
        reply_to=legacy.in_reply_to_status_id_str,
        links=_links(retweeted) or _links(tweet),
        repost_author=_screen_name(retweeted),
    )
    first_id = _inside(tweet.edit_control).initial_tweet_id
    return [finish_tweet(post, first_id=first_id, user_id=legacy.user_id_str)]


def _inside(node: _Node | None) -> _Node:
    while node and (inner := node.result or node.tweet):
        node = inner
    return node or _NOTHING


def _screen_name(tweet: _Node) -> str | None:
    user = _inside(_inside(tweet.core).user_results)
    return _inside(user.core).screen_name or _inside(user.legacy).screen_name


def _note(tweet: _Node) -> _Node:
    return _inside(_inside(tweet.note_tweet).note_tweet_results)


def _links(tweet: _Node) -> tuple[str, ...]:
    return expanded_links(_inside(tweet.legacy).entities, _note(tweet).entity_set)


def _whole_text(tweet: _Node) -> str:
    return decode_entities(_note(tweet).text or _inside(tweet.legacy).full_text or "")
