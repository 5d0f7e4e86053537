"""X's API v2: pages and stream lines as twarc2 saves them, flattened tweets, and compliance events."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec
from msgspec import Raw, Struct

from streamer.readers.context import Context
from streamer.readers.faults import UnreadableError
from streamer.readers.markup import decode_entities
from streamer.readers.platforms.tweets import Entities, expanded_links, finish_tweet, time_in_id
from streamer.records import Delete, DeleteAuthor, Post, Record
from streamer.times import from_datetime

_MARKS = {"referenced_tweets", "edit_history_tweet_ids", "note_tweet", "__twarc", "matching_rules"}
_IN_DATA = re.compile(rb'"(?:author_id|edit_history_tweet_ids|referenced_tweets|event_at)"\s*:')
# Posts' ids hold their time since November 2010, and accounts' since February 2016. Before, both were counted up.
_FIRST_TIMED_POST = from_datetime(datetime(2010, 11, 5, tzinfo=UTC))
_FIRST_TIMED_ACCOUNT = from_datetime(datetime(2016, 1, 1, tzinfo=UTC))
_ACCOUNTS_BY_2011 = 300_000_000
_POSTS_PASSED_THAT = from_datetime(datetime(2008, 1, 1, tzinfo=UTC))


class _Account(Struct, gc=False):
    id: str | None = None
    username: str | None = None


class _Note(Struct, gc=False):
    text: str | None = None
    entities: Entities | None = None


class _Subject(Struct, gc=False):
    id: str


class _Removal(Struct, gc=False):
    tweet: _Subject | None = None
    user: _Subject | None = None
    event_at: str | None = None


class _Tweet(Struct, gc=False):
    """A tweet, a reference to one (with its `type`), or a compliance event."""

    id: str | None = None
    text: str | None = None
    note_tweet: _Note | None = None
    entities: Entities | None = None
    created_at: str | int | None = None
    author_id: str | None = None
    author: _Account | None = None
    referenced_tweets: "list[_Tweet] | None" = None
    edit_history_tweet_ids: list[str] | None = None
    type: str | None = None
    action: str | None = None
    reason: str | None = None
    delete: _Removal | None = None
    user_delete: _Removal | None = None
    user_suspend: _Removal | None = None
    user_protect: _Removal | None = None
    user_undelete: _Removal | None = None
    user_unsuspend: _Removal | None = None
    user_unprotect: _Removal | None = None

    def whole_text(self) -> str | None:
        return (self.note_tweet.text if self.note_tweet else None) or self.text

    def links(self) -> tuple[str, ...]:
        return expanded_links(self.entities, self.note_tweet.entities if self.note_tweet else None)

    def first_id(self) -> str | None:
        return self.edit_history_tweet_ids[0] if self.edit_history_tweet_ids else self.id


class _Includes(Struct, gc=False):
    users: list[_Account] = []
    tweets: list[_Tweet] = []


class _Line(_Tweet, gc=False):
    data: Raw = Raw()
    includes: _Includes | None = None


_decode_line = msgspec.json.Decoder(_Line).decode
_decode_tweet = msgspec.json.Decoder(_Tweet).decode
_decode_list = msgspec.json.Decoder(list[Raw]).decode
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    if not _MARKS.isdisjoint(fields):
        return True
    if "text" in fields:
        return bytes(fields.get("author_id", b"")).startswith(b'"') and bytes(fields.get("author", b"{"))[:1] == b"{"
    if "data" in fields:
        return "includes" in fields or _has_count(fields) or bool(_IN_DATA.search(bytes(fields["data"])))
    return {"id", "action"} <= fields.keys() or fields.keys() == {"errors"} or _has_count(fields)


def _has_count(fields: Mapping[str, Raw]) -> bool:
    return b'"result_count"' in bytes(fields.get("meta", b""))


def read(source: bytes, context: Context) -> list[Record]:
    line = _decode_line(source)
    is_plain = line.includes or (line.author and line.author_id) or context.settings.format
    if not is_plain and not recognises(_decode_fields(source)):
        raise UnreadableError("not a record of X's API v2")
    page = _Page(line.includes) if line.includes else _NO_PAGE
    if not line.data:
        return page.read(line, context) if line.id or line.text else []
    tweets = _decode_list(line.data) if bytes(line.data).startswith(b"[") else [line.data]
    return context.read_each(tweets, lambda tweet: context.with_fields(page.read(_decode_tweet(tweet), context), tweet))


class _Page:
    def __init__(self, includes: _Includes) -> None:
        self._usernames = {user.id: user.username for user in includes.users}
        self._tweets = {tweet.id: tweet for tweet in includes.tweets}

    def read(self, tweet: _Tweet, context: Context) -> list[Record]:
        if tweet.id is None and tweet.text is None:
            return _compliance_event(tweet, context)
        if tweet.id and tweet.text is None and tweet.action:
            return _compliance_result(tweet.id, tweet, context)
        if tweet.id is None or tweet.text is None:
            raise UnreadableError("not a tweet of API v2: it has no id or no text")
        return [self._post(tweet.id, tweet, context)]

    def _username(self, tweet: _Tweet) -> str | None:
        return tweet.author.username if tweet.author else self._usernames.get(tweet.author_id)

    def _post(self, tweet_id: str, tweet: _Tweet, context: Context) -> Post:
        post = Post(tweet_id, tweet.whole_text() or "", context.dates.read(tweet.created_at), self._username(tweet))
        post.links = tweet.links()
        for reference in tweet.referenced_tweets or ():
            other = self._tweets.get(reference.id, reference)
            if reference.type == "retweeted":
                post.repost_of, post.text = other.first_id(), other.whole_text() or post.text
                post.repost_author, post.links = self._username(other), other.links() or post.links
            elif reference.type == "quoted":
                post.quote_of = other.first_id()
            elif reference.type == "replied_to":
                post.reply_to = other.first_id()
        post.text = decode_entities(post.text)
        return finish_tweet(post, first_id=tweet.first_id(), user_id=tweet.author_id)


def _compliance_event(event: _Tweet, context: Context) -> list[Record]:
    """A line of the compliance stream. Whatever removes an account there can be undone."""
    if removal := event.delete or event.user_delete or event.user_suspend or event.user_protect:
        if removal.tweet:
            return [Delete(removal.tweet.id)]
        return [DeleteAuthor(removal.user.id if removal.user else "", context.dates.read(removal.event_at))]
    undone = event.user_undelete or event.user_unsuspend or event.user_unprotect
    if undone and undone.user and (time := context.dates.read(undone.event_at)):
        context.note_return(undone.user.id, time)
    return []


def _compliance_result(number: str, result: _Tweet, context: Context) -> list[Record]:
    """A line of a batch job. It does not say whether the job was on posts or on accounts, but its id and date may."""
    if result.action != "delete" or result.reason == "scrub_geo":
        return []
    post, account = Delete(number), DeleteAuthor(number)
    if result.reason in (None, "bounced") or not number.isdecimal() or len(number) > 19:
        return [post]
    if time := time_in_id(number):  # no account has the id of a post, so one of the two finds nothing
        return [post, account] if time >= _FIRST_TIMED_ACCOUNT else [post]
    created_at = context.dates.read(result.created_at)
    if created_at is None:
        return [post, account]
    if int(number) > _ACCOUNTS_BY_2011:
        return [account] if created_at >= _FIRST_TIMED_POST else [post]
    return [account] if created_at >= _POSTS_PASSED_THAT else [post, account]


_NO_PAGE = _Page(_Includes())
