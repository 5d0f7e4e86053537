"""Echoes as they are stored: pairs of wordings that say the same in other words. Reading them needs no model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack

from streamer.copies.watchlist.keys import LeadKeys
from streamer.leads.meaning.vectors import model_of, read_fields, scan_fields, write_fields
from streamer.store.rows import PostRow, WordingRow, rank_key
from streamer.store.store import Store
from streamer.store.view import Transaction, View

MOST_PER_WORDING = 50
_POSTS_SAMPLED = 1000

Pair = tuple[bytes, bytes, float]
"""Two wordings, and their similarity."""

_decode = msgpack.Decoder(dict[bytes, int]).decode


class Echo(NamedTuple):
    """Each post is the earliest of its wording."""

    post: PostRow
    source: PostRow
    similarity: float


class Coverage(Struct):
    """The share of the stored posts that the model has read, among those that say enough to be traced."""

    model: str
    share: float
    sampled: bool


def add_pairs(store: Store, transaction: Transaction, pairs: list[Pair]) -> None:
    """Both wordings' rows name the other, since a late post can change which of them was first."""
    place, added = LeadKeys(store.keys).echoes, defaultdict[bytes, dict[bytes, int]](dict)
    transaction.wordings.load(wording for pair in pairs for wording in pair[:2])
    for one, other, similarity in pairs:
        if transaction.wordings.get(one) and transaction.wordings.get(other):
            added[one][other] = added[other][one] = round(100 * similarity)
    stored, rows = read_fields(store, place, added), {}
    for wording, new in added.items():
        held = (_decode(stored[wording]) if wording in stored else {}) | new
        rows[wording] = msgpack.encode(dict(sorted(held.items(), key=lambda one: -one[1])[:MOST_PER_WORDING]))
    write_fields(transaction, place, rows)


def echoes_of(store: Store, wordings: Iterable[bytes]) -> list[Echo]:
    """Those that these wordings are in, on either side. The closest first."""
    echoes = _echoes(store.view(), _pairs(read_fields(store, LeadKeys(store.keys).echoes, wordings)))
    return sorted(echoes, key=lambda echo: (-echo.similarity, echo.post.rank, echo.source.rank))


def all_echoes(store: Store) -> Iterator[Echo]:
    """In no order."""
    given: set[tuple[bytes, bytes]] = set()
    for rows in scan_fields(store, LeadKeys(store.keys).echoes):
        pairs = {pair: hundredths for pair, hundredths in _pairs(rows).items() if pair not in given}
        given.update(pairs)
        yield from _echoes(store.view(), pairs)


def cascades_in(wording: WordingRow) -> set[bytes]:
    return {link.cascade for link in wording.links} | {root.cascade for root in wording.roots}


def are_copies(one: WordingRow, other: WordingRow) -> bool:
    return not cascades_in(one).isdisjoint(cascades_in(other))


def coverage(store: Store) -> Coverage | None:
    """None where no model has been used."""
    if not (model := model_of(store)):
        return None
    view, (entries, share) = store.view(), store.timeline.between(None, None, 4 * _POSTS_SAMPLED)
    spread = np.linspace(0, len(entries) - 1, min(len(entries), _POSTS_SAMPLED)).astype(int)
    wordings = [post.wording for post in view.load_posts(entries["key"][spread].tolist()).values()]
    view.wordings.load(wordings)
    wordings = [wording for wording in wordings if (row := view.wordings.get(wording)) and row.words]
    read = read_fields(store, LeadKeys(store.keys).vectors, wordings)
    covered = sum(wording in read for wording in wordings) / len(wordings) if wordings else 1.0
    return Coverage(model.name, round(covered, 3), share < 1 or len(spread) < len(entries))


def _pairs(rows: dict[bytes, bytes]) -> dict[tuple[bytes, bytes], int]:
    return {
        (min(wording, other), max(wording, other)): hundredths
        for wording, row in rows.items()
        for other, hundredths in _decode(row).items()
    }


def _echoes(view: View, pairs: dict[tuple[bytes, bytes], int]) -> list[Echo]:
    view.wordings.load(wording for pair in pairs for wording in pair)
    ranked = [
        (rank_key(min(one.first, other.first)), rank_key(max(one.first, other.first)), hundredths)
        for pair, hundredths in pairs.items()
        if (one := view.wordings.get(pair[0])) and (other := view.wordings.get(pair[1])) and not are_copies(one, other)
    ]
    posts = view.load_posts(key for earlier, later, _ in ranked for key in (earlier, later))
    return [
        Echo(posts[later], posts[earlier], hundredths / 100)
        for earlier, later, hundredths in ranked
        if earlier in posts and later in posts
    ]
