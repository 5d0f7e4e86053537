"""The inverted index, from the keys of windows to the wordings that hold them, at 16 bytes an entry.

A Redis field for each key would cost four times that, so entries are packed into buckets, which are fields of one hash
in each shard. The table grows by linear hashing, so a key costs the same in a store of any size.
Entries are added ahead of their commit: one that is there twice, or whose wording is not, does no harm.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from streamer.arrays import distinct, run_starts, stable_order
from streamer.compiled import Ints
from streamer.store.connection import Command, Connection
from streamer.store.entries import ENTRY_BYTES, Buckets, Entries
from streamer.store.keys import WINDOW_INDEX, Keys
from streamer.store.scripts import EVEN_WHEN_FULL
from streamer.store.tables import Write

# Each key rewrites its bucket, so buckets are small. A batch that is large beside the index does better with fewer.
_FEWEST_IN_BUCKET, _MOST_IN_BUCKET = 12, 96
_BATCHES_IN_A_SMALL_INDEX = 25
_FIRST_BUCKETS = 16
_BUCKETS_PER_CALL = 1000
_SPLITS_PER_CALL = 250
_REMOVALS_PER_CALL = 1000

_SIZE = f"""
local function size(index)
  local buckets = tonumber(redis.call('HGET', index, 'buckets')) or {_FIRST_BUCKETS}
  local round = 1
  while round * 2 <= buckets do round = round * 2 end
  return buckets, round
end
"""

_EXCHANGE = f"""{EVEN_WHEN_FULL}{_SIZE}
local buckets = size(KEYS[1])
if buckets ~= tonumber(ARGV[1]) then return {{buckets, -1, {{}}}} end
local entries, count, sub = ARGV[2], #ARGV - 3, string.sub
local edges = {{struct.unpack('<' .. string.rep('I', count + 1), ARGV[3])}}
local held, update, base = redis.call('HMGET', KEYS[1], unpack(ARGV, 4)), {{}}, edges[1]
for i = 1, count do
  local bucket = held[i] or ''
  held[i], update[2 * i - 1] = bucket, ARGV[i + 3]
  update[2 * i] = bucket .. sub(entries, edges[i] - base + 1, edges[i + 1] - base)
end
redis.call('HSET', KEYS[1], unpack(update))
return {{buckets, redis.call('HINCRBY', KEYS[1], 'entries', #entries / 16), held}}
"""

# A bucket splits by one bit of its entries' hashes.
_GROW = f"""{EVEN_WHEN_FULL}{_SIZE}
local index, wanted = KEYS[1], tonumber(ARGV[1])
local buckets, round = size(index)
local count = math.min({_SPLITS_PER_CALL}, round * 2 - buckets, wanted - buckets)
if (tonumber(redis.call('HGET', index, 'entries')) or 0) == 0 then
  buckets = math.max(buckets, wanted)
elseif count > 0 then
  local fields, update, place, bit, byte, sub = {{}}, {{}}, 8, round, string.byte, string.sub
  while bit >= 256 do place, bit = place + 1, bit / 256 end
  for i = 1, count do fields[i] = struct.pack('<I4', buckets - round + i - 1) end
  for i, bucket in ipairs(redis.call('HMGET', index, unpack(fields))) do
    local low, high = {{}}, {{}}
    for at = 1, #(bucket or ''), 16 do
      local half = byte(bucket, at + place) % (bit * 2) < bit and low or high
      half[#half + 1] = sub(bucket, at, at + 15)
    end
    if #high > 0 then
      update[#update + 1], update[#update + 2] = struct.pack('<I4', buckets + i - 1), table.concat(high)
      if #low == 0 then
        redis.call('HDEL', index, fields[i])
      else
        update[#update + 1], update[#update + 2] = fields[i], table.concat(low)
      end
    end
  end
  if #update > 0 then redis.call('HSET', index, unpack(update)) end
  buckets = buckets + count
end
redis.call('HSET', index, 'buckets', buckets)
return buckets
"""

# Also part of the journal's script, so that entries go in the same commit as their wording.
REMOVE_COMMAND = "UNPOST"
REMOVE_FUNCTION = f"""{_SIZE}
local function unpost(index, entries)
  local buckets, round = size(index)
  local left, removed = {{}}, 0
  for at = 1, #entries, 16 do
    local hash, latest = struct.unpack('<I4I4', entries, at + 8)
    local number, head = hash % (round * 2), string.sub(entries, at, at + 11)
    local field = struct.pack('<I4', number < buckets and number or number - round)
    local bucket = left[field] or redis.call('HGET', index, field) or ''
    local found = string.find(bucket, head, 1, true)
    while found do
      if found % 16 == 1 and struct.unpack('<I4', bucket, found + 12) <= latest then
        bucket = string.sub(bucket, 1, found - 1) .. string.sub(bucket, found + 16)
        left[field], removed, found = bucket, removed + 1, found - 1
      end
      found = string.find(bucket, head, found + 1, true)
    end
  end
  for field, bucket in pairs(left) do
    if bucket == '' then redis.call('HDEL', index, field) else redis.call('HSET', index, field, bucket) end
  end
  if removed > 0 then redis.call('HINCRBY', index, 'entries', -removed) end
end
"""
_REMOVE = f"{EVEN_WHEN_FULL}{REMOVE_FUNCTION} unpost(KEYS[1], ARGV[1])"


class _Sizes:
    """How many buckets each shard has, and so where a key belongs."""

    def __init__(self, counts: list[int]) -> None:
        self.counts = counts
        self._counts = np.array(counts, np.int64)
        self._rounds = np.array([1 << (count.bit_length() - 1) for count in counts], np.int64)

    def addresses(self, keys: Ints) -> Ints:
        shards = keys >> 32
        rounds = self._rounds[shards]
        numbers = keys & (2 * rounds - 1)
        addresses: Ints = shards << 32 | np.where(numbers < self._counts[shards], numbers, numbers - rounds)
        return addresses

    def updated(self, seen: Mapping[int, int]) -> "_Sizes":
        counts = [seen.get(shard, count) for shard, count in enumerate(self.counts)]
        return self if counts == self.counts else _Sizes(counts)


class Postings:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._names = [prefix + WINDOW_INDEX for prefix in keys.prefixes]
        # As last seen. Every call checks it, since another process may have grown the table.
        self._sizes = _Sizes([_FIRST_BUCKETS] * len(self._names))
        self._shard_starts = np.arange(len(self._names) + 1) << 32

    def keys_of(self, hashes: Ints) -> Ints:
        """64-bit hashes as keys of this index."""
        return (((hashes >> 32) & 0xFFFFFF) % len(self._names)) << 32 | (hashes & 0xFFFFFFFF)

    def read(self, keys: Ints) -> Buckets:
        """The buckets of these keys."""
        sizes = self._sizes
        calls = list(self._calls(distinct(sizes.addresses(keys))))
        replies = self._connection.run([("HMGET", self._names[shard], b"buckets", *part) for shard, _, part in calls])
        seen = [(call[0], int(reply[0] or _FIRST_BUCKETS)) for call, reply in zip(calls, replies, strict=True)]
        if any(count != sizes.counts[shard] for shard, count in seen):
            self._sizes = self._sizes.updated(dict(seen))
            return self.read(keys)
        return [(call[0], reply[1:]) for call, reply in zip(calls, replies, strict=True)]

    def exchange(self, entries: Entries) -> Buckets:
        """Adds entries, and gives their buckets as they were. Only in a ticket's turn."""
        if not len(entries.keys):
            return []
        if len(entries.keys) > _BUCKETS_PER_CALL:  # too many to send twice
            counts = self._connection.run([("HGET", name, "buckets") for name in self._names])
            self._sizes = _Sizes([int(count or _FIRST_BUCKETS) for count in counts])
        sizes = self._sizes
        addresses = sizes.addresses(entries.keys)
        order = stable_order(addresses)
        starts = run_starts(addresses := addresses[order])
        packed = entries.packed().take(order, axis=0).tobytes()
        bounds = np.append(starts, len(order)).astype("<u4") * ENTRY_BYTES
        calls = [(shard, bounds[at : at + len(part) + 1], part) for shard, at, part in self._calls(addresses[starts])]
        commands: list[Command] = []
        for shard, edges, fields in calls:
            added = packed[edges[0] : edges[-1]], edges.tobytes()
            commands.append(("EVAL", _EXCHANGE, 1, self._names[shard], sizes.counts[shard], *added, *fields))
        replies = self._connection.run(commands)
        self._sizes = sizes.updated({call[0]: reply[0] for call, reply in zip(calls, replies, strict=True)})
        buckets = [(call[0], reply[2]) for call, reply in zip(calls, replies, strict=True)]
        if refused := [call[1] // ENTRY_BYTES for call, reply in zip(calls, replies, strict=True) if reply[1] < 0]:
            again = np.concatenate([order[edges[0] : edges[-1]] for edges in refused])
            return buckets + self.exchange(entries.at(again))
        self.reserve(max(reply[1] for reply in replies) * len(self._names), len(order), most_splits=len(order) // 4)
        return buckets

    def reserve(self, entries: int, keys_per_batch: int, most_splits: int | None = None) -> None:
        """Grows to hold this many entries, which costs nothing while the index is empty."""
        smallness = _BATCHES_IN_A_SMALL_INDEX * keys_per_batch / (entries + 1)
        in_bucket = max(_FEWEST_IN_BUCKET, _MOST_IN_BUCKET * min(1, smallness) ** 3)
        wanted, smallest = int(entries / len(self._names) / in_bucket), min(self._sizes.counts)
        if wanted <= smallest:
            return
        wanted += _FIRST_BUCKETS  # ahead of need: each growth costs other processes a retry
        if most_splits is not None:
            wanted = min(wanted, smallest + _FIRST_BUCKETS + most_splits // len(self._names))
        while small := [shard for shard, count in enumerate(self._sizes.counts) if count < wanted]:
            grown = self._connection.run([("EVAL", _GROW, 1, self._names[shard], wanted) for shard in small])
            self._sizes = self._sizes.updated(dict(zip(small, grown, strict=True)))

    def remove(self, entries: Entries) -> None:
        commands: list[Command] = [("EVAL", _REMOVE, 1, *command[1:]) for _, command in self.removal(entries)]
        self._connection.run(commands)

    def removal(self, entries: Entries) -> Iterator[Write]:
        packed, shards = entries.packed(), entries.keys >> 32
        for shard in distinct(shards).tolist():
            doomed = packed[shards == shard]
            for start in range(0, len(doomed), _REMOVALS_PER_CALL):
                yield shard, (REMOVE_COMMAND, self._names[shard], doomed[start : start + _REMOVALS_PER_CALL].tobytes())

    def _calls(self, addresses: Ints) -> Iterator[tuple[int, int, list[bytes]]]:
        """Sorted bucket addresses as shard, position and field names, in parts small enough for one call."""
        fields = addresses.astype("<u4").view("V4").tolist()
        edges = addresses.searchsorted(self._shard_starts).tolist()
        for shard in range(len(self._names)):
            for start in range(edges[shard], edges[shard + 1], _BUCKETS_PER_CALL):
                yield shard, start, fields[start : min(start + _BUCKETS_PER_CALL, edges[shard + 1])]
