"""Which posts that had been reported must be reported again, under a higher revision."""

from streamer.copies.cascades.events import withdrawal
from streamer.copies.posts.placement import Ledger
from streamer.events import CopyEvent
from streamer.store.rows import Link, PostRow, WordingRow, rank_key


def revise(ledger: Ledger) -> dict[bytes, PostRow]:
    """Raises the revision of every post that was here before, and whose own links have changed.

    Posts further down a cascade are not among them: one `rerooted` event speaks for those.
    """
    transaction = ledger.transaction
    keys = list(ledger.departed)
    for variant, old in ledger.before.items():
        new = transaction.wordings.get(variant)
        if old and new and (old.first != new.first or _passages(old.links) != _passages(new.links)):
            keys += (rank_key(old.first), rank_key(new.first))
    posts = transaction.load_posts(key for key in keys if key in ledger.departed or key not in ledger.placed)
    for key, post in posts.items():
        post.revision += 1
        transaction.posts.put(key, post)
    return posts


def withdrawals(ledger: Ledger, revised: dict[bytes, PostRow], events: list[CopyEvent]) -> list[CopyEvent]:
    """For the posts that had an event and have none now, deleted ones among them."""
    standing = {event.post_id for event in events}
    withdrawn = []
    for key, was in (revised | ledger.departed).items():
        if was.id not in standing and _had_event(was, ledger.before[was.wording]):
            deleted = PostRow(was.id, "", 0, b"", timed=False, revision=was.revision + 1)
            withdrawn.append(withdrawal(revised.get(key, deleted)))
    return withdrawn


def _had_event(post: PostRow, row: WordingRow | None) -> bool:
    return row is not None and (bool(row.links) or row.first != post.rank)


def _passages(links: tuple[Link, ...]) -> list[tuple[bytes, int, int, int, int]]:
    return [(link.source, link.start, link.end, link.source_start, link.source_end) for link in links]
