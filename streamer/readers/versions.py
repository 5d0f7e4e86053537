"""What several records with one id are: redeliveries, a cut and a full text, edits, or different posts."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from streamer.readers.ids import looks_rounded
from streamer.records import Post

_CUT_END = re.compile(r"(?:…|\.\.\.)(?: https://t\.co/\w+)?$")
_RETWEET_START = re.compile(r"^RT @\w+: ")
_DETAILS = (
    "author",
    "repost_of",
    "quote_of",
    "reply_to",
    "platform",
    "url",
    "shared",
    "author_alias",
    "columns",
    "links",
    "repost_author",
)
_MAX_CANDIDATES = 16  # keeps the work linear where a whole file has one id


class Arrival(Struct, gc=False, array_like=True):
    post: Post
    rank: int
    """Its place in the input, with newest-first files turned round."""
    clock: int | None
    """Just after the newest post that came before it. None where the input has no times."""
    other_aliases: list[str] = []
    """Those of the records that were merged into it."""


def settle_versions(
    arrivals: Iterable[Arrival], *, ids_may_clash: bool, note: Callable[[str], None]
) -> Iterator[Arrival]:
    """`arrivals` have one id, and come in the order of their own times, then of their ranks."""
    posts = _tell_apart(arrivals) if ids_may_clash else [arrivals]
    for number, records in enumerate(posts, 1):
        versions = _versions(records)
        if len(versions) > 1:
            note("Records with a known id and another text were taken as edits.")
        if number > 1:
            note("Different posts in a table had the same id. They were kept apart, as ID, ID#2 and so on.")
            for version in versions:
                version.post.id += f"#{number}"
        for version in versions:
            yield version
            # A record holds one alias, so the post is repeated for each other one.
            for alias in dict.fromkeys(version.other_aliases):
                yield Arrival(replace(version.post, alias=alias), version.rank, version.clock)


def _tell_apart(arrivals: Iterable[Arrival]) -> list[Iterable[Arrival]]:
    """A table's ids may be rounded, or may restart in each file."""
    posts: list[list[Arrival]] = []
    for arrival in arrivals:
        for records in posts[-_MAX_CANDIDATES:]:
            if _is_one_post(records[0].post, arrival.post):
                records.append(arrival)
                break
        else:
            posts.append([arrival])
    return list(posts)


def _is_one_post(first: Post, other: Post) -> bool:
    same_text = first.text == other.text
    same_time = first.created_at is not None and first.created_at == other.created_at
    if looks_rounded(first.id):
        return same_text and (first.author, first.created_at) == (other.author, other.created_at)
    if first.author and other.author:
        return first.author == other.author or (same_text and same_time)  # an account can be renamed
    return same_text or same_time


def _versions(arrivals: Iterable[Arrival]) -> list[Arrival]:
    versions: list[Arrival] = []
    by_text: dict[str, Arrival] = {}
    for arrival in arrivals:
        if not _absorb(arrival.post, versions, by_text.get(arrival.post.text)):
            if versions:
                _date_edit(arrival, versions[-1].post)
            versions.append(arrival)
            by_text[arrival.post.text] = arrival
    return versions


def _absorb(post: Post, earlier: list[Arrival], same_text: Arrival | None) -> bool:
    """Merge a record that brings no new wording into the version that it repeats."""
    # Only its own edit time shows that a return to an old wording is an edit, and not an overlap of files.
    if same_text and (same_text is earlier[-1] or post.edited_at is None):
        _add_details(same_text, post)
        return True
    for version in earlier[-_MAX_CANDIDATES:]:
        if post.edited_at in (None, version.post.edited_at):
            if _is_cut_from(version.post.text, post.text, post.platform):
                version.post.text = post.text
            elif version.post.text != post.text and not _is_cut_from(post.text, version.post.text, post.platform):
                continue
            _add_details(version, post)
            return True
    return False


def _is_cut_from(short: str, full: str, platform: str | None) -> bool:
    """Exports differ in whether they put `RT @name: ` before a retweet, too."""
    if platform == "reddit" and short == full.partition("\n\n")[0]:  # a moderator's removal leaves the title
        return True
    short, full = _RETWEET_START.sub("", short), _RETWEET_START.sub("", full)
    stem = _CUT_END.sub("", short).rstrip()
    return short == full or (
        stem not in ("", short.rstrip()) and full.startswith(stem) and len(_CUT_END.sub("", full)) > len(stem)
    )


def _add_details(version: Arrival, other: Post) -> None:
    post = version.post
    post.alias = post.alias or other.alias
    if other.alias and other.alias != post.alias:
        version.other_aliases.append(other.alias)
    for name in _DETAILS:
        if not getattr(post, name):
            setattr(post, name, getattr(other, name))


def _date_edit(edit: Arrival, previous: Post) -> None:
    """An edit without a later time of its own dates from its arrival, so that it cannot take an origin."""
    post = edit.post
    if post.edited_at is None and edit.clock is not None and previous.time is not None and post.time is not None:
        if post.touched_at is not None and post.touched_at > max(post.time, previous.time):
            post.edited_at = post.touched_at
            return
        post.edited_at = post.time if post.time > previous.time else max(edit.clock, previous.time + 1)
