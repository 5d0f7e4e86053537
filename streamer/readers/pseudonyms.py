"""Keyed pseudonyms for accounts, wherever a record names one."""

import hashlib
import os
import re
from functools import lru_cache

from streamer.errors import UsageError
from streamer.records import Delete, DeleteAuthor, Post, Record

KEY_VARIABLE = "STREAMER_PSEUDONYM_KEY"

_NAME = r"\w(?:[\w.-]{0,252}\w)?"
_DID = rf"did:(?:plc|web):{_NAME}"
# It ends where Chinese or Japanese goes on without a space.
_LATIN_HANDLE = r"(?:[a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z0-9_]++(?![À-ɏ])"
_PROFILE_LINK = (
    r"(?:(?:twitter|x|fxtwitter|vxtwitter|instagram|github|patreon|fb)\.com/(?:\#!/|stories/)?"
    r"|facebook\.com/(?:people/|groups/|pages/)?|(?:t|telegram)\.me/(?:s/|c/)?"
    r"|(?:twitch\.tv|wa\.me|m\.me|linktr\.ee|vk\.com)/"
    r"|bsky\.app/profile/|reddit\.com/u(?:ser)?/|youtube\.com/(?:c|user|channel)/|linkedin\.com/(?:in|company)/)"
    r"(?!(?:i|p|reels?|hashtag|search|intent|share|watch|home|\w+\.php)\b(?![\w.-]))"
)
_ACCOUNT = re.compile(
    rf"""
    (?P<link>(?<![a-z0-9-]){_PROFILE_LINK}@?|(?<![\w/])/?u/|[?&](?:screen_name|user_id)=|\.php\?(?:[\w=&]{{0,200}}&)?id=|at://)
        (?P<linked>{_DID}|{_NAME})
    | (?<=//)(?P<server>[\w.:-]{{1,253}})(?P<path>/@|/(?:ap/)?users/)(?P<local>{_NAME})(?:@(?P<home>{_NAME}))?
    | (?<![\w.+-])(?P<plain>{_DID}|(?!rt@)[a-z0-9][\w.+-]{{0,63}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}})+)
    | (?P<at>[@＠])(?P<mention>{_DID}|{_NAME}@{_NAME}|{_LATIN_HANDLE}|\w+)
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The pattern above is slow, so it sees only the words that have one of its signs and are not X's short links.
_SUSPECT_WORD = re.compile(r" (?!https?://t\.co/\w+(?: |$))[^ @＠/:]*+[@＠/:][^ ]*")
_SITES_OF_PLAIN_NAMES = ("tiktok.com", "youtube.com", "threads.net", "threads.com", "medium.com")
_OPAQUE_ID = re.compile(r"[A-Za-z]?\d+|t[13]_[a-z0-9]+")
_NUMBERED_ID = re.compile(r"(.+)(:\d{1,9})", re.DOTALL)


class Pseudonyms:
    def __init__(self) -> None:
        secret = os.environ.get(KEY_VARIABLE)
        if not secret:
            raise UsageError(f"--pseudonymise needs a long secret in the variable {KEY_VARIABLE}")
        self._key = hashlib.sha256(os.fsencode(secret)).digest()
        self._account = lru_cache(maxsize=100_000)(self._name_account)

    def disguise(self, record: Record) -> Record:
        if isinstance(record, Delete):
            return Delete(self._post_id(record.delete))
        if isinstance(record, DeleteAuthor):
            return DeleteAuthor(self._account(record.delete_author))
        return self._disguise_post(record)

    def _post_id(self, post_id: str) -> str:
        """A deletion gives nothing but the id, so every id that could hold an author is replaced."""
        if _OPAQUE_ID.fullmatch(post_id):
            return post_id
        # A message's number in its chat orders the posts of one second, so it stays.
        numbered = _NUMBERED_ID.fullmatch(post_id)
        owner, number = numbered.groups() if numbered else (post_id, "")
        return f"p{self._digest(owner, size=12)}{number}"

    def _disguise_post(self, post: Post) -> Post:
        post.id = self._post_id(post.id)
        post.author = post.author and self._account(post.author)
        post.repost_of = post.repost_of and self._post_id(post.repost_of)
        post.quote_of = post.quote_of and self._post_id(post.quote_of)
        post.reply_to = post.reply_to and self._post_id(post.reply_to)
        post.alias = post.alias and self._post_id(post.alias)
        post.author_alias = post.author_alias and self._account(post.author_alias)
        post.repost_author = post.repost_author and self._account(post.repost_author)
        post.url = None
        post.links = tuple(_ACCOUNT.sub(self._replace, link) for link in post.links)
        post.text = _SUSPECT_WORD.sub(lambda word: _ACCOUNT.sub(self._replace, word[0]), f" {post.text}")[1:]
        return post

    def _replace(self, found: re.Match[str]) -> str:
        if found["link"]:
            return found["link"] + self._account(found["linked"])
        if found["server"]:
            home = found["home"] or found["server"]
            name = found["local"] if home.endswith(_SITES_OF_PLAIN_NAMES) else f"{found['local']}@{home}"
            return found["server"] + found["path"] + self._account(name)
        return self._account(found["plain"]) if found["plain"] else found["at"] + self._account(found["mention"])

    def _name_account(self, name: str) -> str:
        """Fifteen characters, so that it is still a handle after `RT @`."""
        return f"u{self._digest(name.removeprefix('@').casefold(), size=7)}"

    def _digest(self, text: str, size: int) -> str:
        return hashlib.blake2b(text.encode(errors="surrogatepass"), key=self._key, digest_size=size).hexdigest()
