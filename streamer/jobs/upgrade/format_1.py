"""A store as format 1 kept it. None of these keys' names is used by a later format."""

from collections.abc import Iterable

from msgspec import Struct, json, msgpack

from streamer.store.connection import Connection
from streamer.store.keys import FORMAT_VERSION, Keys, digest_bytes
from streamer.store.rows import Alias, Awaited, MergedInto, Tombstone
from streamer.store.store import UPGRADING_FIELD
from streamer.store.tables import SortedSets, Table, in_parts

# Format 1 commits only if `state` is as it last read it, and its processes end when they cannot decode it.
_FENCE = f"""#!lua flags=allow-oom
if redis.call('HGET', KEYS[1], 'format') ~= '1' then return end
redis.call('HSET', KEYS[1], '{UPGRADING_FIELD}', redis.call('HGET', KEYS[1], 'state') or '', 'state', 'upgraded',
  'format', '{FORMAT_VERSION}')
"""
# A step of the journal: commands, each after its length. PUT packs rows, and UNPOST is for the index, which goes.
_APPLY = """#!lua flags=allow-oom
if (tonumber(redis.call('GET', KEYS[1])) or 0) >= tonumber(ARGV[1]) then return end
redis.call('SET', KEYS[1], ARGV[1])
local at = 2
while at <= #ARGV do
  local last, command = at + tonumber(ARGV[at]), ARGV[at + 1]
  if command == 'PUT' then
    local edges = {struct.unpack('<' .. string.rep('I', #ARGV[at + 3] / 4), ARGV[at + 3])}
    for i = 1, #edges - 2, 2 do
      local function part(place) return string.sub(ARGV[last], edges[place] + 1, edges[place + 1]) end
      redis.call('HSET', ARGV[at + 2], part(i), part(i + 1))
    end
  elseif command ~= 'UNPOST' then
    redis.call(unpack(ARGV, at + 1, last))
  end
  at = last + 1
end
"""
_DERIVED = b"windows", b"authors", b"variants", b"voices", b"activity", b"timeline", b"feed", b"v:", b"k:", b"r:", b"l:"
_READ = b"posts", b"cascades", b"c:", b"counts", b"deletions", b"watchlist", b"draft:", b"changes:"
_ID_IN_MEMBER = slice(11, -1)


class State(Struct, array_like=True):
    steps: list[int] = []
    birth: str = ""
    commits: int = 0
    clock: int | None = None
    newest: int | None = None
    watchlist_version: int = 0
    timed: bool = False
    keeps_outbox: bool = False


class PostRow(Struct, array_like=True, tag=0):
    id: str
    text: str
    time: int
    variant: bytes
    author: str | None = None
    role: int = 0
    repost_of: str | None = None
    reposts: int = 0
    url: str | None = None
    platform: str | None = None
    claimed_at: int | None = None
    reply_to: str | None = None
    quote_of: str | None = None
    timed: bool = True
    revision: int = 0
    edited_at: int | None = None
    former_texts: tuple[bytes, ...] = ()
    watched: tuple[bytes, ...] = ()
    aliases: tuple[bytes, ...] = ()
    author_alias: str | None = None


class CascadeRow(Struct, array_like=True, tag=0):
    root: bytes
    origin: bytes = b""
    posts: int = 0


_POSTS: msgpack.Decoder[PostRow | Tombstone | Awaited | Alias] = msgpack.Decoder(PostRow | Tombstone | Awaited | Alias)
_CASCADES: msgpack.Decoder[CascadeRow | MergedInto] = msgpack.Decoder(CascadeRow | MergedInto)


class OldStore:
    def __init__(self, connection: Connection, namespace: str) -> None:
        """From here on, no process of format 1 can commit."""
        meta = Keys(namespace).meta
        connection.call("EVAL", _FENCE, 1, meta)
        shards, state = connection.call("HMGET", meta, "shards", UPGRADING_FIELD)
        self._connection, self._keys = connection, Keys(namespace, json.decode(shards))
        self._home = self._keys.prefixes[0]
        self.state = msgpack.decode(state, type=State) if state else State()

    def finish_last_commit(self) -> None:
        steps = [prefix + b"step" for prefix in self._keys.prefixes]
        if journal := self._connection.call("GET", self._home + b"journal"):
            self._connection.run(
                [("EVAL", _APPLY, 1, steps[shard], number, *flat) for shard, number, flat in msgpack.decode(journal)]
            )
            self._connection.call("UNLINK", self._home + b"journal")

    def posts(self) -> Table[PostRow | Tombstone | Awaited | Alias]:
        return Table(self._connection, self._keys, b"posts", _POSTS)

    def drop_posts(self, keys: Iterable[bytes]) -> None:
        self._connection.run([command for _, command in self.posts().writes_of(dict.fromkeys(keys))])

    def cascades(self) -> dict[bytes, CascadeRow | MergedInto]:
        return dict(Table(self._connection, self._keys, b"cascades", _CASCADES).scan())

    def earliest_members(self, cascades: Iterable[bytes], limit: int) -> dict[bytes, list[bytes]]:
        """Their posts' keys."""
        groups = SortedSets(self._connection, self._keys, b"c:").members(cascades, limit)
        return {key: [digest_bytes(entry[_ID_IN_MEMBER]) for entry in entries] for key, entries in groups.items()}

    def hash(self, name: bytes) -> dict[bytes, bytes]:
        return dict(self._connection.call("HGETALL", self._home + name))

    def drop_derived(self) -> None:
        """What tracing the posts makes anew."""
        self._drop(_DERIVED)

    def drop_rest(self) -> None:
        self._drop(_READ)

    def _drop(self, names: tuple[bytes, ...]) -> None:
        families = tuple(name for name in names if name.endswith(b":"))
        keys = ((key, key.partition(b"}:")[2]) for key in self._connection.scan(self._keys.everything))
        for part in in_parts([key for key, name in keys if name in names or name.startswith(families)]):
            self._connection.run([("UNLINK", key) for key in part])
