"""What all the forms of a post on X have in common."""

import re

from msgspec import Struct

from streamer.readers.links import distinct_links
from streamer.records import Post

PLATFORM = "twitter"

_EPOCH_MILLISECONDS = 1_288_834_974_657
_IDS_WITH_TIME = range(2**40, 2**63)
_OWN_PART = re.compile(r"//(?:twitter|x)\.com/(?:i/web/status/|\w+/status/\d+/(?:photo|video)/)")


class _Url(Struct, gc=False):
    expanded_url: str | None = None


class Entities(Struct, gc=False):
    urls: list[_Url] | None = None


def expanded_links(*listed: Entities | None) -> tuple[str, ...]:
    """A tweet's own picture, and the rest of its cut text, are listed among its links."""
    urls = [url.expanded_url for entities in listed if entities for url in entities.urls or ()]
    return distinct_links([url for url in urls if url and not _OWN_PART.search(url)]) if urls else ()


def time_in_id(tweet_id: str) -> int | None:
    """Ids since November 2010 begin with the milliseconds since Twitter's own epoch."""
    if not tweet_id.isdecimal() or len(tweet_id) > 19 or int(tweet_id) not in _IDS_WITH_TIME:
        return None
    return ((int(tweet_id) >> 22) + _EPOCH_MILLISECONDS) * 1_000


def finish_tweet(post: Post, *, first_id: str | None, user_id: str | None) -> Post:
    """X gives each edit a new id, under which it would look like a copy. Deletions name accounts by number."""
    post.platform = PLATFORM
    post.url = None if post.numbered else f"https://x.com/i/status/{post.id}"
    if post.created_at is None:
        post.created_at = time_in_id(post.id)
    post.author, post.author_alias = (post.author, user_id) if post.author else (user_id, None)
    if first_id and first_id != post.id:
        post.alias = post.id
        post.id, post.edited_at = first_id, post.created_at
        post.created_at = min(filter(None, (time_in_id(first_id), post.edited_at)), default=None)
    return post
