"""Which posts that had been reported must be reported again, under a higher revision."""

from streamer.copies.cascades.events import withdrawal
from streamer.copies.posts.placement import Placement
from streamer.events import CopyEvent
from streamer.store.rows import DISPUTING, Link, PostRow, WordingRow, rank_key


def revise(placement: Placement) -> dict[bytes, PostRow]:
    """Raises the revision of every post that was here before, and whose own links have changed.

    Posts further down a cascade are not among them: one `rerooted` event speaks for those.
    """
    transaction = placement.transaction
    keys = list(placement.departed)
    for wording, old in placement.before.items():
        if old and (new := transaction.wordings.rows[wording]) and _differ(old, new):
            keys += (rank_key(old.first), rank_key(new.first))
    posts = transaction.held_posts(key for key in keys if key in placement.departed or key not in placement.placed)
    for key, post in posts.items():
        post.revision += 1
        transaction.posts.put(key, post)
    return posts


def withdrawals(placement: Placement, revised: dict[bytes, PostRow], events: list[CopyEvent]) -> list[CopyEvent]:
    """For the posts that had an event and have none now, deleted ones among them."""
    standing = {event.post_id for event in events}
    withdrawn = []
    for key, was in (revised | placement.departed).items():
        if was.id not in standing and _had_event(was, placement.before[was.wording]):
            deleted = PostRow(was.id, "", 0, b"", timed=False, revision=was.revision + 1)
            withdrawn.append(withdrawal(revised.get(key, deleted)))
    return withdrawn


def _had_event(post: PostRow, row: WordingRow | None) -> bool:
    return row is not None and (bool(row.links) or row.first != post.rank)


def _differ(old: WordingRow, new: WordingRow) -> bool:
    return old.first != new.first or (old.links is not new.links and _passages(old.links) != _passages(new.links))


def _passages(links: tuple[Link, ...]) -> list[tuple[object, ...]]:
    return [
        (link.source, link.start, link.end, link.source_start, link.source_end, bool(link.marks & DISPUTING))
        for link in links
    ]
