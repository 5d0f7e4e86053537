"""The archive that X gives an account: its zip file, or a `tweets.js` from it. The tweets there name no author."""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import IO

import msgspec
from msgspec import Raw, Struct

from streamer.errors import StreamerError
from streamer.readers.context import Context
from streamer.readers.markup import decode_entities
from streamer.readers.platforms import twitter_v1
from streamer.records import Post, Record
from streamer.times import SECOND

_ASSIGNMENT = re.compile(rb"\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.(tweets)_\w+)\s*=")
_TWEETS_FILE = re.compile(r"(?:community-)?tweets?(?:-part\d+)?\.js")


class _Entry(Struct, gc=False):
    tweet: Raw


class _Account(Struct, rename="camel"):
    username: str | None = None
    account_id: str | None = None


class _NoteText(Struct):
    text: str = ""


class _Note(Struct, rename="camel"):
    created_at: str | None = None
    core: _NoteText | None = None


class _SideEntry(Struct, rename="camel"):
    account: _Account | None = None
    note_tweet: _Note | None = None


_decode_entry = msgspec.json.Decoder(_Entry).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    return fields.keys() == {"tweet"} and b'"id_str"' in bytes(fields["tweet"])


def read(source: bytes, context: Context) -> list[Record]:
    return twitter_v1.read(bytes(_decode_entry(source).tweet), context)


def json_start(head: bytes) -> int | None:
    """Where the JSON begins in one of the archive's scripts. Its other scripts hold likes, messages and the like."""
    found = _ASSIGNMENT.match(head)
    if found and (kind := (found[1] or found[2]).decode()) not in ("tweet", "tweets", "community_tweet"):
        raise StreamerError(f"this part of an X archive holds {kind!r} and no posts: name tweets.js, or the zip file")
    return found.end() if found else None


class Archive:
    """`beside` gives the content of another file in the folder of the tweets, or nothing."""

    def __init__(self, beside: Callable[[str], bytes], context: Context) -> None:
        entries = _side_entries(beside("account.js")) + _side_entries(beside("note-tweet.js"))
        self._account = next((entry.account for entry in entries if entry.account), _Account())
        notes = [entry.note_tweet for entry in entries if entry.note_tweet]
        self._long_texts = {
            (context.dates.read(note.created_at) or 0) // SECOND: note.core.text for note in notes if note.core
        }
        self._context = context

    def complete(self, records: list[Record]) -> list[Record]:
        """A long post is cut among the tweets, and only its time leads to its whole text."""
        for post in records:
            if isinstance(post, Post):
                if not post.author:
                    post.author, post.author_alias = self._account.username, self._account.account_id
                if not post.author:
                    self._context.note("An X archive names its author only in account.js: keep it beside tweets.js.")
                if "…" in post.text and (whole := self._long_texts.get((post.time or 0) // SECOND)):
                    post.text = decode_entities(whole)
        return records


def zipped_scripts(file: IO[bytes]) -> Iterator[tuple[IO[bytes], Callable[[str], bytes]]]:
    """Each script of tweets in a zip file, and the way to its neighbours. A workbook has none."""
    import zipfile

    if not zipfile.is_zipfile(file):
        return
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            for path in (path for path in map(PurePosixPath, names) if _TWEETS_FILE.fullmatch(path.name)):

                def beside(name: str, folder: PurePosixPath = path.parent) -> bytes:
                    return archive.read(str(folder / name)) if str(folder / name) in names else b""

                with archive.open(str(path)) as script:
                    yield script, beside
    except (zipfile.BadZipFile, zlib.error) as error:
        raise StreamerError(f"the zip file is damaged ({error})") from None


def _side_entries(script: bytes) -> list[_SideEntry]:
    try:
        return msgspec.json.decode(script.partition(b"=")[2].rstrip(b"; \r\n") or b"[]", type=list[_SideEntry])
    except msgspec.DecodeError as error:
        raise StreamerError(f"account.js or note-tweet.js beside it is damaged ({error})") from None
