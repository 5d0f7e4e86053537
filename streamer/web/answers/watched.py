"""Posts that copied a text on the watchlist."""

from msgspec import Struct

from streamer.copies.tracer import Tracer
from streamer.store.keys import WATCH_HITS
from streamer.store.rows import rank, rank_key
from streamer.web.answers.posts import Excerpt, excerpt

_WATCH_ID_BYTES = 8
_HITS_READ = 2000


class Hit(Struct):
    watch_id: str
    label: str
    post: Excerpt


class HitPage(Struct):
    """The newest first. Hits of entries that were removed are left out, so a short page may still have a `next`."""

    hits: list[Hit]
    next: str | None


def hit_page(tracer: Tracer, since: int | None, limit: int, after: bytes | None = None) -> HitPage:
    labels = {bytes.fromhex(entry.watch_id): entry.label for entry in tracer.watchlist.entries()}
    if not labels:
        return HitPage([], None)
    view = tracer.store.view()
    high, low = b"(" + after if after else b"+", b"-" if since is None else b"[" + rank(since, "")
    name = view.listings.name(WATCH_HITS)
    entries = tracer.store.connection.call("ZREVRANGEBYLEX", name, high, low, "LIMIT", 0, _HITS_READ)
    standing = [entry for entry in entries if entry[-_WATCH_ID_BYTES:] in labels]
    place = standing[limit - 1] if len(standing) > limit else entries[-1] if len(entries) == _HITS_READ else None
    named = [(rank_key(entry[:-_WATCH_ID_BYTES]), entry[-_WATCH_ID_BYTES:]) for entry in standing[:limit]]
    posts = view.load_posts(key for key, _ in named)
    hits = [Hit(watch.hex(), labels[watch], excerpt(posts[key])) for key, watch in named if key in posts]
    return HitPage(hits, place.hex() if place else None)
