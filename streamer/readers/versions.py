"""What several records with one id are: redeliveries, a cut and a full text, edits, or different posts."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from streamer.readers.ids import looks_rounded
from streamer.records import Post

_CUT_END = re.compile(r"(?:…|\.\.\.)(?: https://t\.co/\w+)?$")
_RETWEET_START = re.compile(r"^RT @\w+: ")
_DETAILS = ("author", "repost_of", "quote_of", "reply_to", "platform", "url", "shared")
_MAX_CUT_CANDIDATES = 8


class Arrival(Struct, gc=False, array_like=True):
    post: Post
    rank: int
    """Its place in the input, with newest-first files turned round."""
    clock: int | None
    """Just after the newest post that came before it. None where the input has no times."""


def settle_versions(
    arrivals: Iterable[Arrival], *, ids_may_clash: bool, note: Callable[[str], None]
) -> Iterator[Arrival]:
    """`arrivals` have one id, and come in the order of their own times, then of their ranks."""
    versions: dict[object, list[Arrival]] = {}
    seen: dict[str, Arrival] = {}
    for arrival in arrivals:
        post = arrival.post
        owner = _owner(post, seen) if ids_may_clash else None
        earlier = versions.setdefault(owner, [])
        if not _absorb(post, earlier, seen.get(post.text) if earlier else None):
            if earlier:
                note("Records with a known id and another text were taken as edits.")
                _date_edit(arrival, earlier[-1].post)
            earlier.append(arrival)
            seen[post.text] = arrival
    for number, group in enumerate(versions.values(), 1):
        for arrival in group:
            if number > 1:
                note("Different posts in a table had the same id. They were kept apart, as ID, ID#2 and so on.")
                arrival.post.id += f"#{number}"
            yield arrival


def _owner(post: Post, seen: dict[str, Arrival]) -> object:
    """What the versions of one post share, in tables whose ids may be rounded or may restart in each file."""
    if looks_rounded(post.id):
        return post.author, post.created_at, post.text
    if (twin := seen.get(post.text)) and twin.post.created_at == post.created_at is not None:
        post = twin.post  # the account was renamed between two exports
    return post.author or post.created_at or post.text


def _absorb(post: Post, earlier: list[Arrival], same_text: Arrival | None) -> bool:
    """Merge a record that brings no new wording into the version that it repeats."""
    # Only its own edit time shows that a return to an old wording is an edit, and not an overlap of files.
    if same_text and (same_text is earlier[-1] or post.edited_at is None):
        _add_details(same_text.post, post)
        return True
    for version in earlier[-_MAX_CUT_CANDIDATES:]:
        if post.edited_at in (None, version.post.edited_at):
            if _is_cut_from(version.post.text, post.text):
                version.post.text = post.text
            elif version.post.text != post.text and not _is_cut_from(post.text, version.post.text):
                continue
            _add_details(version.post, post)
            return True
    return False


def _is_cut_from(short: str, full: str) -> bool:
    """Exports differ in whether they put `RT @name: ` before a retweet, too."""
    short, full = _RETWEET_START.sub("", short), _RETWEET_START.sub("", full)
    stem = _CUT_END.sub("", short).rstrip()
    return short == full or (
        stem not in ("", short.rstrip()) and full.startswith(stem) and len(_CUT_END.sub("", full)) > len(stem)
    )


def _add_details(post: Post, other: Post) -> None:
    for name in _DETAILS:
        if not getattr(post, name):
            setattr(post, name, getattr(other, name))


def _date_edit(edit: Arrival, previous: Post) -> None:
    """An edit without a later time of its own dates from its arrival, so that it cannot take an origin."""
    post = edit.post
    if post.edited_at is None and edit.clock is not None and previous.time is not None and post.time is not None:
        post.edited_at = post.time if post.time > previous.time else max(edit.clock, previous.time + 1)
