"""Puts the records of all Kafka partitions into one order of time, whichever worker has read them.

Workers deposit what they read in pieces, and any of them claims the next round: the records up to some time, from every
piece. So a stream is traced as a file would be. A piece stays until the events of all its records are delivered.
"""

import json
import time
import uuid
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import numpy as np
import zstandard
from msgspec import Struct, msgpack

from streamer.errors import StoreBehindError, StoreDamagedError
from streamer.records import Delete, DeleteAuthor, Post, Record, times_of
from streamer.store.journal import STATE_FIELD
from streamer.store.line import LEASE_MILLISECONDS, TAKE_FUNCTION, Ticket
from streamer.store.scripts import EVEN_WHEN_FULL, NOW_FUNCTION, UNLESS_FULL
from streamer.store.store import Store
from streamer.store.tables import in_parts

# Lua's numbers hold times to the microsecond only this far.
BEGINNING, END = -(1 << 52), 1 << 52

POSTS_PER_ROUND = 8000
_POSTS_PER_PIECE = 128
_PIECES_PER_ROUND = 1000
_CHARACTERS_PER_POST = 200  # a longer post counts for several

# Of a piece, `pieces` has its records; `notes` its weight, its last time, and how many rounds hold it; and `due` the
# time from which its records are in no round yet.
# A round is a field of `rounds`: its deadline, and its shares of pieces.
_DEPOSIT = f"""
local pieces, notes, due, offsets, meta = unpack(KEYS)
if redis.call('HEXISTS', meta, '{STATE_FIELD}') == 0 then return 'lost' end
local least, progress = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
for name, offset in pairs(least) do
  if (tonumber(redis.call('HGET', offsets, name)) or 0) < offset then return 'behind' end
end
for name, value in pairs(progress) do redis.call('HSET', offsets, name, value) end
local newest = redis.call('EXISTS', due) == 1 and redis.call('HGET', notes, 'newest')
for at = 3, #ARGV, 5 do
  local name, first, last, weight, records = unpack(ARGV, at, at + 4)
  redis.call('HSET', pieces, name, records)
  redis.call('HSET', notes, name, struct.pack('<ddd', tonumber(weight), tonumber(last), 0))
  redis.call('ZADD', due, first, name)
  if not newest or tonumber(last) > tonumber(newest) then newest = last end
end
if newest then redis.call('HSET', notes, 'newest', newest) end
return 'done'
"""
_CLAIM = f"""{EVEN_WHEN_FULL}{TAKE_FUNCTION}
local notes, due, rounds, line = unpack(KEYS)
local token, through, size = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local function whole(number) return string.format('%.0f', number) end
local function hold(round, shares)
  redis.call('HSET', rounds, round, cmsgpack.pack(now() + {LEASE_MILLISECONDS}, shares))
  return {{round, take(line, token), shares}}
end

local held = redis.call('HGETALL', rounds)
for at = 1, #held, 2 do
  local deadline, shares = cmsgpack.unpack(held[at + 1])
  if deadline < now() then return hold(held[at], shares) end
end

local shares, chosen, weight = {{}}, {{}}, 0
local function share(name, first, limit)
  local heavy, last, holders = struct.unpack('<ddd', redis.call('HGET', notes, name))
  redis.call('HSET', notes, name, struct.pack('<ddd', last > limit and 0 or heavy, last, holders + 1))
  if last > limit then redis.call('ZADD', due, whole(limit + 1), name) else redis.call('ZREM', due, name) end
  shares[#shares + 1] = {{name, first, whole(limit)}}
end
for at = 4, #ARGV do
  local first = redis.call('ZSCORE', due, ARGV[at])
  if first then share(ARGV[at], first, {END}) end
end
local ready = redis.call('ZRANGEBYSCORE', due, '-inf', whole(through), 'WITHSCORES', 'LIMIT', 0, {_PIECES_PER_ROUND})
if #ready == 2 * {_PIECES_PER_ROUND} then through = tonumber(ready[#ready]) end
for at = 1, #ready, 2 do
  local first = tonumber(ready[at + 1])
  if weight >= size and (first > tonumber(ready[at - 1]) or weight >= 3 * size) then
    through = math.max(first - 1, tonumber(ready[at - 1]))
    break
  end
  weight, chosen[#chosen + 1] = weight + struct.unpack('<d', redis.call('HGET', notes, ready[at])), at
end
for _, at in ipairs(chosen) do share(ready[at], ready[at + 1], through) end
return #shares > 0 and hold(token, shares)
"""
_RENEW = f"""{EVEN_WHEN_FULL}{NOW_FUNCTION}
local round = redis.call('HGET', KEYS[1], ARGV[1])
if round then
  local _, shares = cmsgpack.unpack(round)
  redis.call('HSET', KEYS[1], ARGV[1], cmsgpack.pack(now() + {LEASE_MILLISECONDS}, shares))
end
"""
_FIRSTS = """
local firsts = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')
table.remove(firsts, 1)
for _, round in ipairs(redis.call('HVALS', KEYS[2])) do
  for _, share in ipairs(select(2, cmsgpack.unpack(round))) do firsts[#firsts + 1] = share[2] end
end
return firsts
"""
_FINISH = f"""{EVEN_WHEN_FULL}
local pieces, notes, due, rounds = unpack(KEYS)
local round = redis.call('HGET', rounds, ARGV[1])
if not round then return end
redis.call('HDEL', rounds, ARGV[1])
for _, share in ipairs(select(2, cmsgpack.unpack(round))) do
  local heavy, last, holders = struct.unpack('<ddd', redis.call('HGET', notes, share[1]))
  if holders > 1 or redis.call('ZSCORE', due, share[1]) then
    redis.call('HSET', notes, share[1], struct.pack('<ddd', heavy, last, holders - 1))
  else
    redis.call('HDEL', notes, share[1])
    redis.call('HDEL', pieces, share[1])
  end
end
"""


class _Piece(Struct, array_like=True):
    times: list[int] = []
    posts: list[Post] = []
    deleted: list[Delete] = []
    deleted_authors: list[DeleteAuthor] = []


_decode_piece = msgpack.Decoder(_Piece).decode


@dataclass
class Deposit:
    pieces: list[str]
    newest: int


@dataclass
class Round:
    name: bytes
    ticket: Ticket
    """Taken as the round was cut, so rounds go through the store in their order."""
    records: list[Record]


class Rounds:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._call, self._keys = store.connection.call, store.keys

    def deposit(self, records: Sequence[Record], since: Mapping[str, int], progress: Mapping[str, int]) -> Deposit:
        """Saves `progress` among the store's offsets in the same step. Every post must have a time.

        It is refused if the saved offsets are short of `since`, which would hide that Redis has lost writes.
        """
        keys, compress, prefix = (
            self._keys,
            zstandard.ZstdCompressor(1).compress,
            f"{time.time_ns():x}{uuid.uuid4().hex[:8]}",
        )
        pieces = {f"{prefix}{number:05}": piece for number, piece in enumerate(_pieces(records))}
        arguments: list[str | int | bytes] = [
            json.dumps(since),
            json.dumps({name: str(at) for name, at in progress.items()}),
        ]
        for name, piece in pieces.items():
            times = piece.times or [BEGINNING]
            arguments += name, times[0], times[-1], _weight(piece), compress(msgpack.encode(piece))
        script = (UNLESS_FULL if any(piece.posts for piece in pieces.values()) else EVEN_WHEN_FULL) + _DEPOSIT
        names = keys.pieces, keys.piece_notes, keys.pieces_due, keys.offsets, keys.meta
        answer, address = self._call("EVAL", script, len(names), *names, *arguments), self._store.connection.address
        if answer == b"lost":
            raise StoreDamagedError(f"Redis at {address} has lost the store: it is empty")
        if answer == b"behind":
            raise StoreBehindError(f"Redis at {address} lacks records that came before these")
        return Deposit(
            list(pieces), max((piece.times[-1] for piece in pieces.values() if piece.times), default=BEGINNING)
        )

    def is_delivered(self, deposit: Deposit) -> bool:
        return not deposit.pieces or not any(self._call("HMGET", self._keys.piece_notes, *deposit.pieces))

    def newest(self) -> int | None:
        """The latest time that has been deposited. BEGINNING if all of it is in rounds, and None if all is done."""
        keys = self._keys
        is_due, is_held, newest = self._store.connection.run(
            [("EXISTS", keys.pieces_due), ("EXISTS", keys.rounds), ("HGET", keys.piece_notes, "newest")]
        )
        return int(newest or BEGINNING) if is_due else BEGINNING if is_held else None

    def oldest(self) -> int | None:
        """No record before this time is still to be traced. None if none at all is."""
        firsts = self._call("EVAL", _FIRSTS, 2, self._keys.pieces_due, self._keys.rounds)
        return min((int(float(first)) for first in firsts), default=None)

    def claim(self, through: int, urgent: Sequence[str] = ()) -> Round | None:
        """The earliest records up to a time, and the `urgent` pieces whole; or else a round whose worker has died."""
        keys, token = self._keys, uuid.uuid4().hex
        names = keys.piece_notes, keys.pieces_due, keys.rounds, keys.line
        if not (claimed := self._call("EVAL", _CLAIM, len(names), *names, token, through, POSTS_PER_ROUND, *urgent)):
            return None
        name, number, shares = claimed
        stored = self._call("HMGET", keys.pieces, *(piece for piece, _, _ in shares))
        return Round(name, Ticket(self._store.line, number, token), _records(shares, stored))

    def renew(self, held: Round) -> None:
        self._call("EVAL", _RENEW, 1, self._keys.rounds, held.name)

    def finish(self, held: Round) -> None:
        """Once its events are delivered."""
        keys = self._keys
        self._call("EVAL", _FINISH, 4, keys.pieces, keys.piece_notes, keys.pieces_due, keys.rounds, held.name)


def _pieces(records: Sequence[Record]) -> Iterator[_Piece]:
    """A deletion holds whether it comes before its post or after, so it waits for nothing."""
    posts = [record for record in records if type(record) is Post]
    others = [record for record in records if type(record) is not Post] if len(posts) < len(records) else []
    for some in in_parts(others, _POSTS_PER_PIECE):
        deleted = [one for one in some if isinstance(one, Delete)]
        yield _Piece([], [], deleted, [one for one in some if isinstance(one, DeleteAuthor)])
    times = np.clip(np.array(times_of(posts), np.int64), BEGINNING, END)
    order = np.argsort(times, kind="stable")
    for start in range(0, len(order), _POSTS_PER_PIECE):
        part = order[start : start + _POSTS_PER_PIECE]
        yield _Piece(times[part].tolist(), [posts[at] for at in part.tolist()])


def _weight(piece: _Piece) -> int:
    characters = sum([len(post.text) for post in piece.posts])
    return max(len(piece.posts), characters // _CHARACTERS_PER_POST) + len(piece.deleted) + len(piece.deleted_authors)


def _records(shares: list[list[bytes]], stored: list[bytes | None]) -> list[Record]:
    """In order of time, and then of arrival, on which edits without a date depend."""
    decompress = zstandard.ZstdDecompressor().decompress
    posts: list[tuple[int, Post]] = []
    deletions: list[Record] = []
    for (_, first, last), packed in sorted(zip(shares, stored, strict=True)):
        piece = _decode_piece(decompress(packed)) if packed else _Piece()
        part = slice(bisect_right(piece.times, int(float(first)) - 1), bisect_right(piece.times, int(last)))
        posts += zip(piece.times[part], piece.posts[part], strict=True)
        deletions += chain(piece.deleted, piece.deleted_authors)
    return [*map(itemgetter(1), sorted(posts, key=itemgetter(0))), *deletions]
