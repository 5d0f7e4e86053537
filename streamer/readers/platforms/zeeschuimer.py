"""Zeeschuimer's captures of X, TikTok and Instagram, and 4CAT's NDJSON of them.

`timestamp_collected` is not the post's time.
"""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct, field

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
    """Zeeschuimer wraps the platform's object in `data`. 4CAT turns that inside out."""

    source_platform: str | None = None
    data: Raw = Raw()
    meta: "_Capture | None" = field(default=None, name="__import_meta")


class _Person(Struct, gc=False):
    unique_id: str | None = field(default=None, name="uniqueId")
    username: str | None = None


class _Video(Struct, gc=False, rename="camel"):
    id: str | int
    create_time: str | int
    desc: str = ""
    author: _Person | str | None = None


class _Picture(Struct, gc=False):
    code: str
    taken_at: int
    caption: _Node | None = None
    user: _Person | None = None
    owner: _Person | None = None


_NOTHING = _Node()
_decode_capture = msgspec.json.Decoder(_Capture).decode
_decode_node = msgspec.json.Decoder(_Node).decode
_decode_video = msgspec.json.Decoder(_Video).decode
_decode_picture = msgspec.json.Decoder(_Picture).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    """4CAT's files of other sites, such as Truth Social, may be in a shape that is known without the mark."""
    if "__import_meta" in fields:
        return _decode_capture(fields["__import_meta"]).source_platform in _SITES
    return "source_platform" in fields and "data" in fields


def read(source: bytes, context: Context) -> list[Record]:
    capture = _decode_capture(source)
    site = (capture.meta or capture).source_platform
    if site not in _SITES:
        raise UnreadableError("of captures, X, TikTok and Instagram are read; export others from 4CAT as CSV", site)
    return [_SITES[site](source if capture.meta else bytes(capture.data), context)]


def _video(source: bytes, context: Context) -> Post:
    video = _decode_video(source)
    author = video.author.unique_id if isinstance(video.author, _Person) else video.author
    url = f"https://www.tiktok.com/@{author or ''}/video/{video.id}"
    return Post(str(video.id), video.desc, context.dates.read(video.create_time), author, platform="tiktok", url=url)


def _picture(source: bytes, context: Context) -> Post:
    picture = _decode_picture(source)
    text, author = _inside(picture.caption).text or "", (picture.user or picture.owner or _Person()).username
    url = f"https://www.instagram.com/p/{picture.code}/"
    return Post(picture.code, text, context.dates.read(picture.taken_at), author, platform="instagram", url=url)


def _tweet(source: bytes, context: Context) -> Post:
    tweet = _inside(_decode_node(source))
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
    return finish_tweet(post, first_id=first_id, user_id=legacy.user_id_str)


_SITES = {"twitter.com": _tweet, "x.com": _tweet, "tiktok.com": _video, "instagram.com": _picture}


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
