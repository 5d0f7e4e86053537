"""Telegram messages as Telethon's `to_json` and 4CAT's NDJSON write them."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct, field

from streamer.readers.context import Context
from streamer.readers.links import distinct_links
from streamer.records import Post, Record


class _Peer(Struct, gc=False):
    channel_id: int | None = None
    chat_id: int | None = None
    user_id: int | None = None


class _Forward(Struct, gc=False):
    from_id: _Peer | int | None = None
    from_name: str | None = None
    channel_id: int | None = None
    channel_post: int | None = None


class _Reply(Struct, gc=False):
    reply_to_msg_id: int | None = None
    reply_to_peer_id: _Peer | None = None


class _Entity(Struct, gc=False):
    offset: int = 0
    length: int = 0
    url: str | None = None
    user_id: int | None = None


class _Message(Struct, gc=False):
    """Before 2020, the chat was `to_id`, and users and replies were bare numbers."""

    id: int
    date: str | int | float | None = None
    kind: str = field(default="Message", name="_")
    action: Raw = Raw(b"null")
    peer_id: _Peer | None = None
    to_id: _Peer | None = None
    message: str | None = None
    from_id: _Peer | int | None = None
    fwd_from: _Forward | None = None
    reply_to: _Reply | None = None
    reply_to_msg_id: int | None = None
    edit_date: str | int | float | None = None
    entities: list[_Entity] | None = None


_decode = msgspec.json.Decoder(_Message, strict=False).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    return "id" in fields and bytes(fields.get("peer_id") or fields.get("to_id") or b"").startswith(b"{")


def read(source: bytes, context: Context) -> list[Record]:
    message = _decode(source)
    if message.kind == "MessageEmpty" or bytes(message.action) != b"null":
        return []
    chat = message.peer_id or message.to_id
    if chat is None:
        raise msgspec.ValidationError("Object missing required field `peer_id`")
    entities = message.entities or []
    post = Post(
        id=_post_id(chat, message.id),
        text=_with_mentions_by_id(message) if context.settings.pseudonymise else message.message or "",
        created_at=context.dates.read(message.date),
        author=_account(message.from_id or chat),
        platform="telegram",
        links=distinct_links([entity.url for entity in entities]),
        touched_at=context.dates.read(message.edit_date),
    )
    reply = message.reply_to or _Reply(message.reply_to_msg_id)
    if reply.reply_to_msg_id:
        post.reply_to = _post_id(reply.reply_to_peer_id or chat, reply.reply_to_msg_id)
    if forward := message.fwd_from:
        origin = _Peer(forward.channel_id) if forward.channel_id else forward.from_id
        post.repost_author = _account(origin) or forward.from_name
        if forward.channel_post and isinstance(origin, _Peer):
            post.repost_of = _post_id(origin, forward.channel_post)
        post.shared = post.repost_of is None
    return [post]


def _post_id(chat: _Peer, number: int) -> str:
    """Ids and authors are those of Telegram Desktop's export, so that the two can be read together."""
    return f"telegram:{chat.channel_id or chat.chat_id or chat.user_id}:{number}"


def _account(peer: _Peer | int | None) -> str | None:
    if not isinstance(peer, _Peer):
        return f"user{peer}" if peer else None
    kinds = {"channel": peer.channel_id, "chat": peer.chat_id, "user": peer.user_id}
    return next((f"{kind}{number}" for kind, number in kinds.items() if number), None)


def _with_mentions_by_id(message: _Message) -> str:
    """A mention of someone without a handle is their bare name. Entities count UTF-16 units."""
    text = (message.message or "").encode("utf-16-le")
    for entity in sorted(message.entities or (), key=lambda entity: -entity.offset):
        if entity.user_id:
            mention = f"@user{entity.user_id}".encode("utf-16-le")
            text = text[: 2 * entity.offset] + mention + text[2 * (entity.offset + entity.length) :]
    return text.decode("utf-16-le", errors="ignore")
