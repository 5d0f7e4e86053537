"""An inverted index that costs 16 bytes an entry.

A Redis field for each key would cost four times that, so entries are packed into buckets, which are fields of one hash
in each shard. The table grows by linear hashing, a few buckets at a time. Entries are added outside transactions:
one that is there twice, or whose owner never came to be, does no harm.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from streamer.arrays import distinct, run_starts, stable_order
from streamer.compiled import Ints
from streamer.store.connection import Command, Connection
from streamer.store.keys import Keys
from streamer.store.tables import Write

# A key is a shard number and a 32-bit hash. An entry holds the hash, and its place says the shard.
ENTRY = np.dtype([("holder", "<i8"), ("hash", "<u4"), ("second", "<u4")])
Entries = NDArray[np.void]

_ENTRIES_PER_BUCKET = 80
_FIRST_BUCKETS = 16
_BUCKETS_PER_CALL = 1000
_SPLITS_PER_CALL = 128
_REMOVALS_PER_CALL = 1000

_SIZE = f"""
local function size(index)
  local buckets = tonumber(redis.call('HGET', index, 'buckets')) or {_FIRST_BUCKETS}
  local round = 1
  while round * 2 <= buckets do round = round * 2 end
  return buckets, round
end
"""

_APPEND = f"""{_SIZE}
local buckets = size(KEYS[1])
if buckets ~= tonumber(ARGV[1]) then return {{buckets, -1}} end
local entries, count, sub = ARGV[2], #ARGV - 3, string.sub
local edges = {{struct.unpack('<' .. string.rep('I', count + 1), ARGV[3])}}
local held, update, base = redis.call('HMGET', KEYS[1], unpack(ARGV, 4)), {{}}, edges[1]
for i = 1, count do
  local added = sub(entries, (edges[i] - base) * 16 + 1, (edges[i + 1] - base) * 16)
  update[2 * i - 1], update[2 * i] = ARGV[i + 3], (held[i] or '') .. added
end
redis.call('HSET', KEYS[1], unpack(update))
return {{buckets, redis.call('HINCRBY', KEYS[1], 'entries', #entries / 16)}}
"""

_GROW = f"""{_SIZE}
local buckets, round = size(KEYS[1])
local entries = tonumber(redis.call('HGET', KEYS[1], 'entries')) or 0
if entries == 0 then
  buckets = math.max(buckets, tonumber(ARGV[1]))
else
  for _ = 1, math.min({_SPLITS_PER_CALL}, round * 2 - buckets, tonumber(ARGV[1]) - buckets) do
    local old, new = struct.pack('<I4', buckets - round), struct.pack('<I4', buckets)
    local bucket, parts = redis.call('HGET', KEYS[1], old) or '', {{[old] = {{}}, [new] = {{}}}}
    for at = 1, #bucket, 16 do
      local part = parts[struct.unpack('<I4', bucket, at + 8) % (round * 2) < round and old or new]
      part[#part + 1] = string.sub(bucket, at, at + 15)
    end
    for field, part in pairs(parts) do
      redis.call('HDEL', KEYS[1], field)
      if #part > 0 then redis.call('HSET', KEYS[1], field, table.concat(part)) end
    end
    buckets = buckets + 1
  end
end
redis.call('HSET', KEYS[1], 'buckets', buckets)
return buckets
"""

# Part of the journal's script, so that entries go in the same step as their owner.
REMOVE_COMMAND = "UNPOST"
REMOVE_FUNCTION = f"""{_SIZE}
local function unpost(index, entries)
  local buckets, round = size(index)
  local doomed, removed = {{}}, 0
  for at = 1, #entries, 16 do
    local number = struct.unpack('<I4', entries, at + 8) % (round * 2)
    local field = struct.pack('<I4', number < buckets and number or number - round)
    doomed[field] = doomed[field] or {{}}
    doomed[field][string.sub(entries, at, at + 11)] = true
  end
  for field, heads in pairs(doomed) do
    local bucket, cuts, kept, from = redis.call('HGET', index, field) or '', {{}}, {{}}, 1
    for head in pairs(heads) do
      local at = string.find(bucket, head, 1, true)
      while at do
        if at % 16 == 1 then cuts[#cuts + 1] = at end
        at = string.find(bucket, head, at + 1, true)
      end
    end
    table.sort(cuts)
    for i, at in ipairs(cuts) do kept[i], from = string.sub(bucket, from, at - 1), at + 16 end
    local rest = table.concat(kept) .. string.sub(bucket, from)
    if rest == '' then redis.call('HDEL', index, field) elseif #cuts > 0 then redis.call('HSET', index, field, rest) end
    removed = removed + #cuts
  end
  if removed > 0 then redis.call('HINCRBY', index, 'entries', -removed) end
end
"""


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
    def __init__(self, connection: Connection, keys: Keys, name: bytes) -> None:
        self._connection = connection
        self._names = [prefix + name for prefix in keys.prefixes]
        # As last seen. Every call checks it, since another process may have grown the table.
        self._sizes = _Sizes([_FIRST_BUCKETS] * len(self._names))
        self._shard_starts = np.arange(len(self._names) + 1) << 32

    def keys_of(self, hashes: Ints) -> Ints:
        """64-bit hashes as keys of this index."""
        return (((hashes >> 32) & 0xFFFFFF) % len(self._names)) << 32 | (hashes & 0xFFFFFFFF)

    def read(self, keys: Ints) -> tuple[Ints, Entries]:
        """The entries under these keys, in the order of their arrival, and the key of each."""
        wanted = np.zeros(1 << min(26, len(keys).bit_length() + 6), bool)
        wanted[keys & (len(wanted) - 1)] = True
        sizes = self._sizes
        calls = list(self._calls(distinct(sizes.addresses(keys))))
        replies = self._connection.run([("HMGET", self._names[shard], b"buckets", *part) for shard, _, part in calls])
        seen = [(call[0], int(reply[0] or _FIRST_BUCKETS)) for call, reply in zip(calls, replies, strict=True)]
        if any(count != sizes.counts[shard] for shard, count in seen):
            self._sizes = self._sizes.updated(dict(seen))
            return self.read(keys)
        blobs = [b"".join(filter(None, reply[1:])) for reply in replies]
        entries = np.frombuffer(b"".join(blobs), ENTRY)
        ends = np.cumsum([len(blob) // ENTRY.itemsize for blob in blobs], dtype=np.int64)
        likely = np.flatnonzero(wanted[entries["hash"] & (len(wanted) - 1)])
        shards = np.array([shard for shard, _, _ in calls], np.int64)[np.searchsorted(ends, likely, "right")]
        found = shards << 32 | entries["hash"][likely]
        ordered = np.sort(keys)
        exact = ordered[np.searchsorted(ordered, found) % max(1, len(ordered))] == found
        return found[exact], entries[likely[exact]]

    def add(self, keys: Ints, holders: Ints, seconds: Ints) -> None:
        if not len(keys):
            return
        sizes = self._sizes
        addresses = sizes.addresses(keys)
        order = stable_order(addresses)
        starts = run_starts(addresses := addresses[order])
        entries, bounds = _entries(keys, holders, seconds)[order], np.empty(len(starts) + 1, "<u4")
        bounds[:-1], bounds[-1] = starts, len(keys)
        calls = [(shard, bounds[at : at + len(part) + 1], part) for shard, at, part in self._calls(addresses[starts])]
        replies = self._connection.run([self._append(sizes, entries, *call) for call in calls])
        self._sizes = self._sizes.updated({call[0]: size for call, (size, _) in zip(calls, replies, strict=True)})
        if refused := [edges for (_, edges, _), (_, held) in zip(calls, replies, strict=True) if held < 0]:
            again = np.concatenate([order[edges[0] : edges[-1]] for edges in refused])
            self.add(keys[again], holders[again], seconds[again])
        if (fullest := max(held for _, held in replies)) > min(self._sizes.counts) * _ENTRIES_PER_BUCKET:
            self.reserve(fullest * len(self._names) + fullest // 8)

    def reserve(self, entries: int) -> None:
        """Grows to hold this many entries, which costs nothing while the index is empty."""
        wanted = entries // len(self._names) // _ENTRIES_PER_BUCKET + 1
        while small := [shard for shard, count in enumerate(self._sizes.counts) if count < wanted]:
            target = wanted + min(wanted // 4, _SPLITS_PER_CALL)  # ahead of need: each growth costs others a retry
            grown = self._connection.run([("EVAL", _GROW, 1, self._names[shard], target) for shard in small])
            self._sizes = self._sizes.updated(dict(zip(small, grown, strict=True)))

    def removal(self, keys: Ints, holders: Ints) -> Iterator[Write]:
        entries = _entries(keys, holders, np.zeros_like(keys))
        for shard in sorted(set((keys >> 32).tolist())):
            doomed = entries[keys >> 32 == shard]
            for start in range(0, len(doomed), _REMOVALS_PER_CALL):
                yield shard, (REMOVE_COMMAND, self._names[shard], doomed[start : start + _REMOVALS_PER_CALL].tobytes())

    def _append(
        self, sizes: _Sizes, entries: Entries, shard: int, edges: NDArray[np.uint32], fields: list[bytes]
    ) -> Command:
        packed = entries[edges[0] : edges[-1]].tobytes()
        return "EVAL", _APPEND, 1, self._names[shard], sizes.counts[shard], packed, edges.tobytes(), *fields

    def _calls(self, addresses: Ints) -> Iterator[tuple[int, int, list[bytes]]]:
        """Sorted bucket addresses as shard, position and field names, in parts small enough for one call."""
        fields = addresses.astype("<u4").view("V4").tolist()
        edges = addresses.searchsorted(self._shard_starts).tolist()
        for shard in range(len(self._names)):
            for start in range(edges[shard], edges[shard + 1], _BUCKETS_PER_CALL):
                yield shard, start, fields[start : min(start + _BUCKETS_PER_CALL, edges[shard + 1])]


def _entries(keys: Ints, holders: Ints, seconds: Ints) -> Entries:
    entries = np.empty(len(keys), ENTRY)
    entries["holder"], entries["hash"], entries["second"] = holders, keys & 0xFFFFFFFF, seconds
    return entries
