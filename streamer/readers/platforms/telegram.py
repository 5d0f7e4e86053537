"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from collections.abc import Mapping
from string import ascii_lowercase
from typing import Any

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.links import distinct_links
from streamer.records import Post, Record


class _Entity(Struct, gc=False):
    text: str = ""
    user_id: int | None = None
    href: str | None = None


class _Message(Struct, gc=False):
    id: int | str
    type: str = "message"
    date: str | None = None
    date_unixtime: str | int | None = None
    edited: str | None = None
    edited_unixtime: str | int | None = None
    name: str | None = field(default=None, name="from")
    from_id: str | int | None = None
    text: str | list[str | _Entity] | None = None
    text_entities: list[_Entity] | None = None
    rich_message: Any = None
    forwarded_from: str | UnsetType | None = UNSET
    forwarded_from_id: str | int | None = None
    reply_to_message_id: int | None = None
    reply_to_peer_id: str | int | None = None


class _Chats(Struct, gc=False):
    chats: "list[_Export]" = field(default_factory=list, name="list")


class _Export(Struct, gc=False):
    id: int | str | None = None
    messages: list[Raw] | None = None
    chats: _Chats | None = None
    left_chats: _Chats | None = None


_decode_export = msgspec.json.Decoder(_Export, strict=False).decode
_decode_message = msgspec.json.Decoder(_Message, strict=False).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    return "text" not in fields and (
        {"id", "type", "messages"} <= fields.keys() or bytes(fields.get("chats", b""))[:1] == b"{"
    )


def read(source: bytes, context: Context) -> list[Record]:
    export = _decode_export(source)
    if export.messages is not None and export.id is not None:
        is_alone = len(export.messages) == 1  # as `split_values` gives them
        return _read_message(export.messages[0], export.id, context) if is_alone else _read_chat(export, context)
    if not export.chats:
        raise UnreadableError("not a Telegram export: it has no chat with an id and messages")
    chats = export.chats.chats + (export.left_chats.chats if export.left_chats else [])
    return [record for chat in chats for record in _read_chat(chat, context)]


def _read_chat(chat: _Export, context: Context) -> list[Record]:
    return context.read_each(chat.messages or (), lambda source: _read_message(source, chat.id, context))


def _read_message(source: Raw, chat_id: int | str | None, context: Context) -> list[Record]:
    message = _decode_message(source)
    if message.type in ("service", "unsupported"):
        return []
    post = Post(
        id=f"telegram:{chat_id}:{message.id}",
        text=_text(message, names_by_id=context.settings.pseudonymise),
        created_at=context.dates.read(message.date_unixtime or message.date),
        author=str(message.from_id) if message.from_id else message.name,
        touched_at=context.dates.read(message.edited_unixtime or message.edited),
        platform="telegram",
        shared=message.forwarded_from is not UNSET or message.forwarded_from_id is not None,
        repost_author=str(message.forwarded_from_id or message.forwarded_from or "") or None,
    )
    if isinstance(parts := message.text_entities or message.text, list):
        post.links = distinct_links([part.href for part in parts if isinstance(part, _Entity)])
    if context.pseudonyms and post.author and message.name:
        context.pseudonyms.learn(message.name, of=post.author)
    if message.reply_to_message_id:
        reply_chat = str(message.reply_to_peer_id or chat_id).lstrip(ascii_lowercase)
        post.reply_to = f"telegram:{reply_chat}:{message.reply_to_message_id}"
    if post.touched_at is not None and post.created_at is not None and post.touched_at <= post.created_at:
        post.touched_at = None  # old exports write 1970 for a message that was never edited
    return context.with_fields([post], source)


def _text(message: _Message, *, names_by_id: bool) -> str:
    """A mention of someone without a handle is their bare name, which only its entity marks as an account."""
    parts = message.text_entities or message.text
    if not parts:
        return _rich_text(message.rich_message).strip()
    if isinstance(parts, str):
        return parts
    text = ""
    for part in parts:
        text += part if isinstance(part, str) else f"@user{part.user_id}" if names_by_id and part.user_id else part.text
    return text


def _rich_text(node: object, *, inline: bool = True) -> str:
    """The words of nested blocks, whatever their kinds: runs under `text` are joined, and blocks get a line each."""
    if isinstance(node, list):
        return ("" if inline else "\n").join(filter(None, (_rich_text(child) for child in node)))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    children = ((name, child) for name, child in node.items() if name == "text" or isinstance(child, list | dict))
    return "\n".join(filter(None, (_rich_text(child, inline=name == "text") for name, child in children)))
