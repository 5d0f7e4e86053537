"""Keyed pseudonyms for accounts, wherever a record names one."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote

from streamer.errors import UsageError
from streamer.readers.known_names import MAX_NAMES, KnownNames
from streamer.readers.markup import decode_entities
from streamer.records import Delete, DeleteAuthor, Post, Record

KEY_VARIABLE = "STREAMER_PSEUDONYM_KEY"

_NAME = r"\w(?:[\w.-]{0,252}\w)?"
_DID = rf"did:(?:plc|web):{_NAME}"
# It ends where Chinese or Japanese goes on without a space.
_LATIN_HANDLE = r"(?:[a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z0-9_]++(?![À-ɏ])"
_PROFILE_LINK = (
    r"(?:(?:twitter|x|fxtwitter|vxtwitter|instagram|github|patreon|fb)\.com/(?:\#!/|stories/)?"
    r"|facebook\.com/(?:people/|groups/|pages/)?|(?:t|telegram)\.me/(?:s/|c/)?"
    r"|(?:twitch\.tv|wa\.me|m\.me|linktr\.ee|vk\.com|gab\.(?:com|ai)|minds\.com|ok\.ru|paypal\.me)/"
    r"|[a-z]{2,24}(?<=\.com|\.org|\.net)/(?:users?|u|profile|author)/|rumble\.com/c/"
    r"|bsky\.app/profile/|reddit\.com/u(?:ser)?/|youtube\.com/(?:c|user|channel)/|linkedin\.com/(?:in|company)/)"
    r"(?!(?:i|p|reels?|hashtag|search|intent|share|watch|home|\w+\.php)\b(?![\w.-]))"
)
_ACCOUNT = re.compile(
    rf"""
    (?P<link>(?<![a-z0-9-]){_PROFILE_LINK}@?|(?<![\w/])/?u/|\b(?:from|to):(?=\w)|[?&](?:screen_name|user_id)=|\.php\?(?:[\w=&]{{0,200}}&)?id=|at://)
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
_BARE_RETWEET = re.compile(r"(?<!\w)RT:? +(\w(?:[\w.]{0,28}\w)?):(?!//)")
_NOT_NAMES = {
    "this",
    "that",
    "please",
    "breaking",
    "update",
    "news",
    "video",
    "watch",
    "read",
    "today",
    "now",
    "if",
    "pls",
}
_SHORTEST_GUESSED_NAME = 5  # a shorter one may be a word, and is replaced only after RT
_DISGUISED = re.compile(r"u[0-9a-f]{14}")
# Percent signs, entities, and invisible, full-width or mathematical characters.
_ENCODING = re.compile(r"%[0-9A-Fa-f]{2}|&#?\w+;|[\xad\u200b-\u200f\u2060\ufeff\uff01-\uff5e\U0001d400-\U0001d7ff]")
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u2060\ufeff]")
_SPACED_WORD = re.compile(r"\S+")
_COLUMN_OF_ACCOUNTS = re.compile(
    r"(?:names?|handles?|author|user|account|owner|sender|from|mentions|mail|phone|url|uri|link|bio|description|avatar"
    r"|channel(?:title)?|(?:(?<![a-z])d?|user|author|account|channel)ids?(?:.?str)?)$"
)


class Pseudonyms:
    """First the fields that name accounts are replaced, and their names learnt. Then the words that name them."""

    def __init__(self, note: Callable[[str], None]) -> None:
        secret = os.environ.get(KEY_VARIABLE)
        if not secret:
            raise UsageError(f"--pseudonymise needs a long secret in the variable {KEY_VARIABLE}")
        self._key = hashlib.sha256(os.fsencode(secret)).digest()
        self._note = note
        self.account = lru_cache(maxsize=100_000)(self._name_account)
        self._author = lru_cache(maxsize=100_000)(self._learn_author)
        self._names = KnownNames()

    def disguise_accounts(self, record: Record) -> Record:
        if isinstance(record, Delete):
            return Delete(self._post_id(record.delete))
        if isinstance(record, DeleteAuthor):
            return DeleteAuthor(self._author(record.delete_author), record.until)
        return self._disguise_fields(record)

    def disguise_words(self, post: Post) -> Post:
        post.text = self._text(post.text)
        post.links = tuple(map(self._text, post.links))
        if post.columns:
            post.columns = {name: self._cell(name, value) for name, value in post.columns.items()}
        return post

    def learn(self, name: str, *, of: str) -> None:
        """An address such as ana@hills.example or ana.bsky.social is also known by its first part."""
        self._names.add(name, self.account(of))
        if short := re.fullmatch(r"@?([^@]+)(?:@.+|\.bsky\.social)", name):
            self._names.add(short[1], self.account(of))

    def forget_if_full(self) -> None:
        """A stream has no end, so it starts afresh now and then."""
        if len(self._names) > MAX_NAMES:
            self._names = KnownNames()
            self._author.cache_clear()

    def _learn_author(self, name: str) -> str:
        self.learn(name, of=name)
        return self.account(name)

    def _post_id(self, post_id: str) -> str:
        """A deletion gives nothing but the id, so every id that could hold an author is replaced."""
        if _OPAQUE_ID.fullmatch(post_id):
            return post_id
        # A message's number in its chat orders the posts of one second, so it stays.
        numbered = _NUMBERED_ID.fullmatch(post_id)
        owner, number = numbered.groups() if numbered else (post_id, "")
        return f"p{self._digest(owner, size=12)}{number}"

    def _disguise_fields(self, post: Post) -> Post:
        if post.author_alias:
            self.learn(post.author_alias, of=post.author or post.author_alias)
        for name in _BARE_RETWEET.findall(post.text) if "RT" in post.text else ():
            if len(name) >= _SHORTEST_GUESSED_NAME and name.lower() not in _NOT_NAMES:
                self._author(name)
        post.id = self._post_id(post.id)
        post.author = post.author and self._author(post.author)
        post.repost_author = post.repost_author and self._author(post.repost_author)
        post.repost_of = post.repost_of and self._post_id(post.repost_of)
        post.quote_of = post.quote_of and self._post_id(post.quote_of)
        post.reply_to = post.reply_to and self._post_id(post.reply_to)
        post.alias = post.alias and self._post_id(post.alias)
        post.author_alias = post.author_alias and self.account(post.author_alias)
        post.url = None
        return post

    def _cell(self, column: str, value: str) -> str:
        if not _COLUMN_OF_ACCOUNTS.search(re.sub("(?<=[a-z])(?=I[Dd])", "_", column).lower()) and value[:1] != "{":
            return self._text(value)
        self._note(f"The column {column!r} may name accounts, so its values were replaced with pseudonyms.")
        return self.account(value)

    def _text(self, text: str) -> str:
        if _ENCODING.search(text):
            text = _SPACED_WORD.sub(self._decoded_if_naming, text)
        return self._plain_text(text)

    def _decoded_if_naming(self, word: re.Match[str]) -> str:
        """Other words keep their spelling."""
        if not _ENCODING.search(word[0]):
            return word[0]
        plain = unquote(unquote(decode_entities(decode_entities(word[0]))))
        plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", plain))
        disguised = self._plain_text(plain)
        is_hidden = _DISGUISED.findall(disguised) != _DISGUISED.findall(self._plain_text(word[0]))
        return plain if is_hidden else word[0]

    def _plain_text(self, text: str) -> str:
        text = _SUSPECT_WORD.sub(lambda word: _ACCOUNT.sub(self._replace, word[0]), f" {text}")[1:]
        if "RT" in text:
            text = _BARE_RETWEET.sub(self._replace_retweeted, text)
        return self._names.replace(text)

    def _replace_retweeted(self, found: re.Match[str]) -> str:
        name = found[1]
        return found[0] if name.lower() in _NOT_NAMES else found[0].removesuffix(f"{name}:") + f"{self.account(name)}:"

    def _replace(self, found: re.Match[str]) -> str:
        if found["link"]:
            return found["link"] + self.account(found["linked"])
        if found["server"]:
            home = found["home"] or found["server"]
            name = found["local"] if home.endswith(_SITES_OF_PLAIN_NAMES) else f"{found['local']}@{home}"
            return found["server"] + found["path"] + self.account(name)
        return self.account(found["plain"]) if found["plain"] else found["at"] + self.account(found["mention"])

    def _name_account(self, name: str) -> str:
        """Fifteen characters, so that it is still a handle after `RT @`."""
        return f"u{self._digest(name.removeprefix('@').casefold(), size=7)}"

    def _digest(self, text: str, size: int) -> str:
        return hashlib.blake2b(text.encode(errors="surrogatepass"), key=self._key, digest_size=size).hexdigest()
