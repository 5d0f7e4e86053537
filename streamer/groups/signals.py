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

_LINK = re.compile(r"://[^\s<>\"]+")  # found several times as fast as one that begins with its scheme
_SAME_SITE = "www.", "m.", "mobile."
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
    link, _, anchor = link.split("://", 1)[-1].partition("#")
    link, _, query = link.partition("?")
    host, slash, path = link.rstrip("/").partition("/")
    host = host.lower()
    if host.startswith(_SAME_SITE):
        host = host.partition(".")[2]
    link = host + slash + path
    if query:
        fields = query.replace("&amp;", "&").split("&")
        kept = sorted(field for field in fields if field and not _is_tracking(field.partition("=")[0], host))
        link += f"?{'&'.join(kept)}" if kept else ""
    return f"{link}#{anchor}" if anchor[:1] in ("/", "!") else link  # such an anchor names a page of an application


def site_of(link: str) -> str:
    """Of a plain link."""
    return link.partition("/")[0].partition("?")[0]


def hashtag_pairs(text: str) -> list[str]:
    """Each hashtag with the next. A sequence is thus still seen where a post puts other tags around it."""
    if text.count("#") < 2 and "＃" not in text:
        return []
    tags = _HASHTAG.findall(unicodedata.normalize("NFKC", _LINK.sub(" ", text)).casefold())
    return [f"#{one} #{other}" for one, other in pairwise(tags) if one != other]


def _is_tracking(parameter: str, host: str) -> bool:
    return parameter in _TRACKING_ON.get(host, ()) or _TRACKING.fullmatch(parameter) is not None
