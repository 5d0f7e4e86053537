"""The five ways in which two posts can do the same thing, and how links and hashtags are read for that."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal, get_args

import regex

from streamer.store.rows import PostRow

Signal = Literal["repost", "reply", "passage", "link", "hashtags"]
SIGNALS: tuple[Signal, ...] = get_args(Signal)
REPOST, REPLY, PASSAGE, LINK, HASHTAGS = range(len(SIGNALS))

_LINK = re.compile(r"https?://[^\s<>\"]+", re.IGNORECASE)
_LINK_PARTS = re.compile(r"(?:https?://)?(?:www\.|m\.|mobile\.)?([^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.I | re.DOTALL)
_TRACKING = re.compile(
    r"utm_\w*|\w+clid|[gw]braid|igsh(id)?|mc_[ce]id|mibextid|ref_(src|url)|_ga|_gl|_hs\w+|ocid|smid|cmpid|__\w+", re.I
)
# Elsewhere these names may choose the page.
_TRACKING_ON = {
    "twitter.com": {"s", "t"},
    "x.com": {"s", "t"},
    "youtube.com": {"si", "feature", "pp"},
    "youtu.be": {"si", "feature"},
    "open.spotify.com": {"si"},
    "tiktok.com": {"_r", "_t", "is_from_webapp", "sender_device", "web_id"},
}
_CUT_SHORT = "…", "..."
_SENTENCE_MARKS = ".,;:!?)]}'’”»。，、！？）"
_HASHTAG = regex.compile(r"(?<!&)[#＃](\w+)")  # unlike `re`, it takes the vowel signs of Indic scripts for letters


def signals_in(bits: int) -> list[Signal]:
    return [signal for number, signal in enumerate(SIGNALS) if bits >> number & 1]


def links_of(post: PostRow) -> list[str]:
    """A link that a platform cut short is left out, as different ones would look the same."""
    written = post.links or _LINK.findall(post.text)
    return [plain_link(link.rstrip(_SENTENCE_MARKS)) for link in written if not link.endswith(_CUT_SHORT)]


def plain_link(link: str) -> str:
    """Without what differs between two shares of one page: the scheme, `www.`, tracking parameters and an anchor."""
    parts = _LINK_PARTS.fullmatch(link)
    assert parts
    host, path, query, anchor = parts[1].lower(), parts[2].rstrip("/"), parts[3], parts[4]
    if query:
        fields = query.replace("&amp;", "&").split("&")
        query = "&".join(sorted(field for field in fields if field and not _is_tracking(field.partition("=")[0], host)))
    is_route = anchor.startswith(("/", "!"))
    return host + path + (f"?{query}" if query else "") + (f"#{anchor}" if is_route else "")


def site_of(link: str) -> str:
    """Of a plain link."""
    return link.partition("/")[0].partition("?")[0]


def hashtag_pairs(text: str) -> list[str]:
    """Each hashtag with the next. A sequence is thus still seen where a post puts other tags around it."""
    if text.count("#") + text.count("＃") < 2:
        return []
    tags = _HASHTAG.findall(unicodedata.normalize("NFKC", _LINK.sub(" ", text)).casefold())
    return [f"#{one} #{other}" for one, other in pairwise(tags) if one != other]


def _is_tracking(parameter: str, host: str) -> bool:
    return parameter in _TRACKING_ON.get(host, ()) or _TRACKING.fullmatch(parameter) is not None
