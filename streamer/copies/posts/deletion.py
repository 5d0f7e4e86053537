"""Deletions, under any name of a post or an author. Each holds whether it comes before its posts or after."""

import time

from streamer.copies.posts.batch import Batch
from streamer.copies.posts.placement import Ledger
from streamer.store.keys import alias_digest, author_digest, digest
from streamer.store.rows import Alias, PostRow, Tombstone
from streamer.store.store import Store
from streamer.store.view import Transaction
from streamer.times import SECOND

_ALIASES_KEPT = 16


def delete(store: Store, ledger: Ledger, batch: Batch) -> None:
    transaction, authors = ledger.transaction, batch.deleted_authors
    keys = _deleted_posts(transaction, batch)
    if not keys and not authors:
        return
    transaction.state.has_deleted_authors |= bool(authors)
    now = transaction.state.newest
    tombstone = Tombstone(round(time.time() * SECOND) if now is None else now)
    written = transaction.load_posts(store.author_index.candidates(list(authors))) if authors else {}
    keys.update(key for key, post in written.items() if post.author in authors or post.author_alias in authors)
    reposted = [key for key in keys if getattr(transaction.posts.get(key), "reposts", 0)]
    ledger.remove(keys, tombstone)
    ledger.forget_reposts(reposted)
    keys.update(map(author_digest, authors))
    transaction.posts.load(keys)
    fresh = sorted(
        key for key in keys if (row := transaction.posts.get(key)) is tombstone or type(row) is not Tombstone
    )
    for key in fresh:
        transaction.posts.put(key, tombstone)
    transaction.other_writes += store.deletions.addition([tombstone.time] * len(fresh), fresh)


def by_deleted_authors(transaction: Transaction, posts: list[PostRow]) -> set[int]:
    """The positions of those of these posts that are."""
    if not transaction.state.has_deleted_authors:
        return set()
    names = {post.author for post in posts} | {post.author_alias for post in posts}
    keys = {name: author_digest(name) for name in names if name is not None}
    transaction.posts.load(keys.values())
    deleted = {name for name, key in keys.items() if transaction.posts.get(key)}
    return {at for at, post in enumerate(posts) if post.author in deleted or post.author_alias in deleted}


def record_aliases(transaction: Transaction, batch: Batch) -> None:
    """Also those of edits that came too late to count."""
    for key, name in batch.aliases:
        if (post := transaction.post(key)) and (alias := alias_digest(name)) not in post.aliases:
            post.aliases += (alias,)
            if len(post.aliases) > _ALIASES_KEPT:
                transaction.posts.put(post.aliases[0], None)
                post.aliases = post.aliases[1:]
            transaction.posts.put_all({key: post, alias: Alias(key)})


def _deleted_posts(transaction: Transaction, batch: Batch) -> set[bytes]:
    """Those that the batch deletes by any id, and those that it shows to have an id that is deleted."""
    posts, named = transaction.posts, set(map(digest, batch.deleted))
    aliases, owners = list(map(alias_digest, batch.deleted)), [(key, digest(name)) for key, name in batch.aliases]
    posts.load([*named, *aliases, *(name for _, name in owners)])
    keys = named | {row.post for row in map(posts.get, aliases) if isinstance(row, Alias)}
    keys.update(key for key, name in owners if name in named or isinstance(posts.get(name), Tombstone))
    posts.load(keys)
    return keys
