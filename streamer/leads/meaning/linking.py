"""Decides which of a wording's neighbours are echoes. Posts on one event are all alike, so an echo must stand out."""

from collections.abc import Iterator
from functools import partial

from streamer.copies.watchlist.keys import LeadKeys
from streamer.leads.echoes import Pair, add_pairs, are_copies
from streamer.leads.meaning.neighbours import Neighbour, Neighbours
from streamer.leads.meaning.vectors import VectorStore, unpacked
from streamer.store.store import Store
from streamer.store.view import Transaction, View

_LEAST_SIMILARITY = 0.71
_CROWD = 20  # the neighbour that the margin is measured from
_MARGIN = 0.27
_MARGIN_IN_A_THRONG = 0.63  # of the way from the crowd to 1, where that is less
_SHORT_WORDS = 20
_MORE_PER_WORD_SHORT = 0.005
_MOST_SOURCES = 3
_NEIGHBOURS_READ = 64
_WORDINGS_PER_STEP = 128


class Linker:
    def __init__(self, store: Store, vectors: VectorStore, neighbours: Neighbours) -> None:
        self._store = store
        self._keys = LeadKeys(store.keys)
        self._vectors = vectors
        self._neighbours = neighbours

    def waiting(self) -> int:
        return int(self._store.connection.call("ZCARD", self._keys.unlinked))

    def steps(self) -> Iterator[int]:
        """Links the wordings that wait, the earliest first. Yields how many each step took."""
        while wordings := self._store.connection.call("ZRANGE", self._keys.unlinked, 0, _WORDINGS_PER_STEP - 1):
            self._store.transact(partial(self._commit, wordings=wordings, pairs=self._pairs(wordings)))
            yield len(wordings)

    def _commit(self, transaction: Transaction, wordings: list[bytes], pairs: list[Pair]) -> None:
        add_pairs(self._store, transaction, pairs)
        transaction.other_writes.append((0, ("ZREM", self._keys.unlinked, *wordings)))

    def _pairs(self, wordings: list[bytes]) -> list[Pair]:
        if not (rows := self._vectors.read(wordings)):
            return []
        nearest = self._neighbours.nearest(unpacked(list(rows.values())), _NEIGHBOURS_READ, _LEAST_SIMILARITY, 1)
        close = {
            wording: _standing_out([one for one in neighbours if one.wording != wording])
            for wording, neighbours in zip(rows, nearest, strict=True)
        }
        if not (others := list({one.wording for some in close.values() for one in some})):
            return []
        view, waiting = self._store.view(), self._store.connection.call("ZMSCORE", self._keys.unlinked, *others)
        view.wordings.load([*close, *others])
        linked = {other for other, time in zip(others, waiting, strict=True) if time is None}
        return [(wording, *one) for wording, some in close.items() for one in _echoed(view, wording, some, linked)]


def _standing_out(neighbours: list[Neighbour]) -> list[Neighbour]:
    crowd = neighbours[_CROWD].similarity if len(neighbours) > _CROWD else 0.0
    least = max(_LEAST_SIMILARITY, crowd + min(_MARGIN, _MARGIN_IN_A_THRONG * (1 - crowd)))
    return [one for one in neighbours if one.similarity >= least]


def _echoed(view: View, wording: bytes, close: list[Neighbour], linked: set[bytes]) -> list[Neighbour]:
    """Its closest sources, and the later wordings that were linked before it was here."""
    earlier, later, row = [], [], view.wordings.get(wording)
    for one in close:
        if row and (other := view.wordings.get(one.wording)) and not are_copies(row, other):
            # Short texts are more often alike by chance.
            shortfall = max(0, _SHORT_WORDS - min(row.words, other.words))
            if one.similarity < _LEAST_SIMILARITY + _MORE_PER_WORD_SHORT * shortfall:
                continue
            if other.first < row.first:
                earlier.append(one)
            elif one.wording in linked:
                later.append(one)
    return earlier[:_MOST_SOURCES] + later
