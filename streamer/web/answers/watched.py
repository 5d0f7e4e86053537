"""The watchlist's entries, and their hits with the evidence."""

from datetime import datetime
from itertools import islice, pairwise
from typing import Literal

from msgspec import Struct, structs

from streamer.copies.tracer import Tracer
from streamer.copies.watchlist.evidence import shared_words
from streamer.copies.watchlist.look_back import Progress
from streamer.study.scope import EVERYTHING, Scope
from streamer.times import DAY, HOUR, MINUTE, SECOND, to_datetime
from streamer.web.answers.posts import Excerpt, excerpt

_STEPS = SECOND, 10 * SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY
_MOST_STEPS = 120
_LONGEST_MARKED = 2000


class Hit(Struct):
    """`start` and `end` are the passage's, and 0 in a repost that has none. `words` are those shared with a claim."""

    watch_id: str
    label: str
    post: Excerpt
    kind: Literal["copy", "claim"]
    basis: str
    """copy, words or meaning."""
    score: float
    start: int
    end: int
    words: list[tuple[int, int]]
    repost_of: str | None


class HitPage(Struct):
    """The newest first."""

    hits: list[Hit]
    next: str | None
    total: int


class Entry(Struct):
    watch_id: str
    text: str
    label: str
    added_at: datetime | None
    """Null in a report, which is the same whenever it is made."""
    url: str | None
    hits: int


class EntryPage(Struct):
    """`searching` is null unless the stored posts are being searched for new entries."""

    entries: list[Entry]
    next: int | None
    total: int
    searching: Progress | None


class Spread(Struct):
    """Hits in each step from `start`."""

    start: datetime
    step_seconds: int
    hits: list[int]


class EntryDetail(Entry, kw_only=True):
    """`spread` is null where there are no hits, or they have no times."""

    first_at: datetime | None
    last_at: datetime | None
    spread: Spread | None
    searching: Progress | None


def entry_page(
    tracer: Tracer,
    order: Literal["added", "hits"] = "added",
    words: str = "",
    offset: int = 0,
    limit: int | None = None,
    scope: Scope = EVERYTHING,
) -> EntryPage:
    """By `hits`, those that have none come last, the newest first. `words` must stand in the label or the text."""
    watchlist = tracer.watchlist
    entries, hit = watchlist.by_id(), dict.fromkeys(watchlist.hits.most_hit())
    if scope != EVERYTHING:
        within = watchlist.hits.counts(hit, scope.since, scope.until)
        hit = dict.fromkeys(sorted(filter(within.get, hit), key=lambda one: -within[one]))
    watch_ids = list(entries)
    if order == "hits":
        watch_ids = [one for one in hit if one in entries] + [one for one in reversed(entries) if one not in hit]
    for word in words.lower().split():
        watch_ids = [
            one for one in watch_ids if word in entries[one].text.lower() or word in entries[one].label.lower()
        ]
    end = len(watch_ids) if limit is None else offset + limit
    counts = watchlist.hits.counts([one for one in watch_ids[offset:end] if one in hit], scope.since, scope.until)
    shown = [Entry(**structs.asdict(entries[one]), hits=counts.get(one, 0)) for one in watch_ids[offset:end]]
    return EntryPage(shown, end if end < len(watch_ids) else None, len(watch_ids), watchlist.look_back.progress())


def entry_detail(tracer: Tracer, watch_id: bytes, scope: Scope = EVERYTHING) -> EntryDetail | None:
    watchlist = tracer.watchlist
    if not (entry := watchlist.by_id().get(watch_id)):
        return None
    span = scope.since, scope.until
    first, last = (
        next(watchlist.hits.listed(watch_id, *span, newest_first=end, page=8), None) for end in (False, True)
    )
    spread = None
    if first and last and first.post.timed:
        times = _even_times(first.post.time, last.post.time)
        counts = watchlist.hits.between(pairwise([first.post.time, *times[1:-1], last.post.time + 1]), watch_id)
        spread = Spread(to_datetime(times.start), times.step // SECOND, counts)
    return EntryDetail(
        **structs.asdict(entry),
        hits=watchlist.hits.counts([watch_id], *span)[watch_id],
        first_at=first.post.moment if first else None,
        last_at=last.post.moment if last else None,
        spread=spread,
        searching=watchlist.look_back.progress() if watchlist.look_back.is_pending(watch_id) else None,
    )


def hit_page(
    tracer: Tracer,
    since: int | None,
    limit: int,
    after: bytes | None = None,
    *,
    until: int | None = None,
    watch_id: bytes | None = None,
) -> HitPage:
    entries, hits = tracer.watchlist.by_id(), tracer.watchlist.hits
    if not entries:
        return HitPage([], None, 0)
    listed = hits.listed(watch_id, since, until, newest_first=True, after=after, page=limit + 1)
    found = list(islice((one for one in listed if one.hit.watch_id in entries), limit + 1))
    pairs = [
        (post.text[hit.start : hit.end][:_LONGEST_MARKED], entries[hit.watch_id].text)
        if hit.kind == "claim"
        else ("", "")
        for _, post, hit in found[:limit]
    ]
    shown = [
        Hit(
            hit.watch_id.hex(),
            entries[hit.watch_id].label,
            excerpt(post, hit.start),
            hit.kind,
            hit.basis.name.lower(),
            hit.score,
            hit.start,
            hit.end,
            [(hit.start + start, hit.start + end) for start, end in spans],
            post.repost_of,
        )
        for (_, post, hit), spans in zip(found, shared_words(pairs), strict=False)
    ]
    place = found[limit - 1].place.hex() if len(found) > limit else None
    return HitPage(shown, place, hits.between([(since, until)], watch_id)[0])


def _even_times(first: int, last: int) -> range:
    """The edges of round steps that cover both."""
    shortest = (last - first) // _MOST_STEPS
    step = next((step for step in _STEPS if step > shortest), (shortest // _STEPS[-1] + 1) * _STEPS[-1])
    return range(first // step * step, (last // step + 2) * step, step)
