"""A vector for each wording, in Redis, at six bits a number."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from streamer.copies.watchlist.change_log import ChangeLog
from streamer.copies.watchlist.keys import LeadKeys, Place
from streamer.errors import StoreMismatchError
from streamer.store.store import Store
from streamer.store.tables import in_parts
from streamer.store.view import Transaction

Vectors = NDArray[np.float32]

_LARGEST = 31


class ModelName(NamedTuple):
    name: str
    fingerprint: str


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)


def packed(vectors: Vectors) -> list[bytes]:
    """Each byte has one number in its low six bits, and a third of another in the rest."""
    scaled = vectors * (_LARGEST / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9))
    *whole, split = np.split((np.rint(scaled) + _LARGEST).astype(np.uint8), 4, axis=1)
    return [row.tobytes() for row in np.hstack([part | (split >> 2 * at & 3) << 6 for at, part in enumerate(whole)])]


def unpacked(rows: list[bytes]) -> Vectors:
    held = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    low, middle, high = np.split(held >> 6, 3, axis=1)
    return unit(np.hstack([held & 63, low | middle << 2 | high << 4]).astype(np.float32) - _LARGEST)


def read_fields(store: Store, place: Callable[[bytes], Place], wordings: Iterable[bytes]) -> dict[bytes, bytes]:
    """What a sharded hash holds for these wordings."""
    fields = defaultdict(list)
    for wording in dict.fromkeys(wordings):
        fields[place(wording)[1]].append(wording)
    parts = [(name, part) for name, held in fields.items() for part in in_parts(held)]
    replies = store.connection.run([("HMGET", name, *part) for name, part in parts])
    return {
        wording: row
        for (_, part), rows in zip(parts, replies, strict=True)
        for wording, row in zip(part, rows, strict=True)
        if row
    }


def scan_fields(store: Store, place: Callable[[bytes], Place]) -> Iterator[dict[bytes, bytes]]:
    """All of a sharded hash, in parts."""
    for name in _names(place):
        cursor = None
        while cursor != 0:
            cursor, found = store.connection.call("HSCAN", name, cursor or 0, "COUNT", 2000)
            yield found


def write_fields(transaction: Transaction, place: Callable[[bytes], Place], rows: Mapping[bytes, bytes]) -> None:
    fields: defaultdict[Place, list[bytes]] = defaultdict(list)
    for wording, row in rows.items():
        fields[place(wording)] += wording, row
    transaction.other_writes += [(shard, ("HSET", name, *held)) for (shard, name), held in fields.items()]


def model_of(store: Store) -> ModelName | None:
    """The model that made the store's vectors."""
    stored = store.connection.call("GET", LeadKeys(store.keys).model)
    return ModelName(*msgpack.decode(stored)) if stored else None


class VectorStore:
    def __init__(self, store: Store, model: ModelName) -> None:
        self._store = store
        self._keys = LeadKeys(store.keys)
        self._model = model
        self.log = ChangeLog(store.connection, self._keys.vector_changes)
        self.require_model()

    def require_model(self) -> None:
        if (stored := model_of(self._store)) and stored.fingerprint != self._model.fingerprint:
            raise StoreMismatchError(
                f"this store's vectors were made by the model {stored.name}, and cannot be compared with those of"
                f" {self._model.name}: name the first with --meaning-model, or choose another --namespace"
            )

    def name_model(self, transaction: Transaction) -> None:
        self.require_model()
        transaction.other_writes.append((0, ("SET", self._keys.model, msgpack.encode(self._model), "NX")))

    def add(self, wordings: list[bytes], vectors: Vectors, times: list[int]) -> None:
        """Each then waits to be linked, in the order of these times."""
        rows = packed(vectors)

        def work(transaction: Transaction) -> None:
            transaction.wordings.load(wordings)
            if standing := [at for at, wording in enumerate(wordings) if transaction.wordings.get(wording)]:
                self.name_model(transaction)
                write_fields(transaction, self._keys.vectors, {wordings[at]: rows[at] for at in standing})
                waiting = (part for at in standing for part in (str(times[at]), wordings[at]))
                transaction.other_writes.append((0, ("ZADD", self._keys.unlinked, *waiting)))
                number = self.log.last() + 1
                transaction.other_writes += self.log.addition(number, [wordings[at] for at in standing])

        self._store.transact(work)

    def read(self, wordings: Iterable[bytes]) -> dict[bytes, bytes]:
        return read_fields(self._store, self._keys.vectors, wordings)

    def scan(self) -> Iterator[dict[bytes, bytes]]:
        return scan_fields(self._store, self._keys.vectors)

    def count(self) -> int:
        return sum(self._store.connection.run([("HLEN", name) for name in _names(self._keys.vectors)]))


def _names(place: Callable[[bytes], Place]) -> list[bytes]:
    return list(dict.fromkeys(place(bytes([first]))[1] for first in range(256)))
