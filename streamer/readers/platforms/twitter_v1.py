"""Twitter's API v1.1: REST answers in compatibility or extended mode, and the stream."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.markup import decode_entities
from streamer.readers.platforms.tweets import Entities, expanded_links, finish_tweet
from streamer.records import Delete, Post, Record

_NOTICES = {"limit", "scrub_geo", "disconnect", "warning", "status_withheld", "user_withheld", "friends"}


class _User(Struct, gc=False):
    id_str: str | None = None
    screen_name: str | None = None


class _Extended(Struct, gc=False):
    full_text: str | None = None
    entities: Entities | None = None


class _EditHistory(Struct, gc=False):
    initial_tweet_id: str | None = None


class _Edit(Struct, gc=False, rename="camel"):
    initial_tweet_id: str | None = None


class _EditInfo(Struct, gc=False):
    """As an account's archive has it."""

    edit: _Edit | None = None


class _Reference(Struct, gc=False):
    id_str: str


class _Deletion(Struct, gc=False):
    status: _Reference


class _Tweet(Struct, gc=False):
    id_str: str | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    entities: Entities | None = None
    truncated: bool | None = None
    created_at: str | int | None = None
    timestamp_ms: str | int | None = None
    user: _User | None = None
    retweeted_status: "_Tweet | None" = None
    quoted_status: _Reference | None = None
    quoted_status_id_str: str | None = None
    in_reply_to_status_id_str: str | None = None
    edit_history: _EditHistory | None = None
    edit_info: _EditInfo | None = None
    delete: _Deletion | None = None

    def whole_text(self) -> str | None:
        return (self.extended_tweet.full_text if self.extended_tweet else None) or self.full_text


_decode = msgspec.json.Decoder(_Tweet).decode
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    if "delete" in fields:
        return bytes(fields["delete"]).startswith(b"{")
    return ("id_str" in fields and "author" not in fields) or _is_notice(fields)


def read(source: bytes, context: Context) -> list[Record]:
    tweet = _decode(source)
    if tweet.delete:
        return [Delete(tweet.delete.status.id_str)]
    if tweet.id_str is None and _is_notice(_decode_fields(source)):
        return []
    shown = tweet.retweeted_status or tweet
    text = shown.whole_text() or shown.text or tweet.whole_text() or tweet.text
    if tweet.id_str is None or text is None:
        raise UnreadableError("not a tweet of API v1.1: it has no id_str or no text")
    if shown.truncated and not shown.whole_text():
        context.note("Some tweets were collected in compatibility mode, and the files hold only their cut text.")
    user = tweet.user or _User()
    post = Post(
        id=tweet.id_str,
        text=decode_entities(text),
        created_at=context.dates.read(tweet.created_at or tweet.timestamp_ms),
        author=user.screen_name,
        repost_of=tweet.retweeted_status.id_str if tweet.retweeted_status else None,
        quote_of=tweet.quoted_status.id_str if tweet.quoted_status else tweet.quoted_status_id_str,
        reply_to=tweet.in_reply_to_status_id_str,
        links=expanded_links((shown.extended_tweet or shown).entities),
        repost_author=shown.user.screen_name if shown is not tweet and shown.user else None,
    )
    edit = tweet.edit_history or (tweet.edit_info.edit if tweet.edit_info else None)
    first_id = edit.initial_tweet_id if edit else None
    return [finish_tweet(post, first_id=first_id, user_id=user.id_str)]


def _is_notice(fields: Mapping[str, Raw]) -> bool:
    return len(fields) == 1 and fields.keys() <= _NOTICES
