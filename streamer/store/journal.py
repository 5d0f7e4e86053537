"""Commits that span shards.

Nothing is atomic across shards, so a commit is first written whole to one key, the journal, and then applied to each
shard in numbered steps. A step is applied exactly once however often it is sent, so whoever next takes the lock can
finish the commit of a writer that died. The lock only saves wasted work: a commit holds if no other came before it.
"""

import random
import time
import uuid
from collections.abc import Callable, Iterable
from typing import cast

from msgspec import Struct, msgpack

from streamer.errors import StoreDamagedError
from streamer.store.connection import DAMAGED, Connection
from streamer.store.keys import Keys
from streamer.store.postings import REMOVE_COMMAND, REMOVE_FUNCTION
from streamer.store.tables import PUT_COMMAND, PUT_FUNCTION, Write

_WEIGHT_PER_STEP = 4000  # in arguments
_PACKED: dict[object, int] = {REMOVE_COMMAND: 4, PUT_COMMAND: 32}  # bytes that weigh as much as an argument
_DRAFT_MILLISECONDS = 60_000

_TRY_LOCK = """
if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return false end
return {redis.call('HGET', KEYS[2], 'state'), redis.call('EXISTS', KEYS[3])}
"""
_DECIDE = """
if redis.call('HGET', KEYS[1], 'state') ~= ARGV[1] or redis.call('EXISTS', KEYS[2]) == 0 then
  redis.call('UNLINK', KEYS[2])
  return 0
end
redis.call('HSET', KEYS[1], 'state', ARGV[2])
redis.call('RENAME', KEYS[2], KEYS[3])
redis.call('PERSIST', KEYS[3])
return 1
"""
# A full server refuses a script's first write or none. Writing the step number first makes the step all or nothing.
_APPLY = f"""{REMOVE_FUNCTION}{PUT_FUNCTION}
local done, step = tonumber(redis.call('GET', KEYS[1])) or 0, tonumber(ARGV[1])
if done >= step then return 0 end
if done < step - 1 then return redis.error_reply('STREAMER_GAP') end
redis.call('SET', KEYS[1], ARGV[1])
local at, call, own = 2, redis.call, {{{REMOVE_COMMAND} = unpost, {PUT_COMMAND} = put}}
while at <= #ARGV do
  local last, command = at + tonumber(ARGV[at]), own[ARGV[at + 1]]
  if command then command(unpack(ARGV, at + 2, last)) else call(unpack(ARGV, at + 1, last)) end
  at = last + 1
end
return 1
"""
_FINISH = """
if redis.call('HGET', KEYS[2], 'state') == ARGV[2] then redis.call('UNLINK', KEYS[3]) end
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
"""

Step = tuple[int, int, list[bytes | str | int | float]]
"""A shard, a step number, and commands, each after its length."""


class State(Struct, array_like=True):
    """The little that every transaction needs to know."""

    steps: list[int]
    """How many steps each shard has applied."""
    birth: str
    """Tells this store from an earlier one of the same name."""
    commits: int = 0
    clock: int | None = None
    """The stream's present time: the highest watermark so far."""
    newest: int | None = None
    """The latest time of any post, leaving out those dated in the future."""
    watchlist_version: int = 0
    timed: bool = False
    """Whether any post came with a time."""
    keeps_outbox: bool = False
    has_deleted_authors: bool = False
    shared: bool = False
    """Whether any process but its maker has written rows."""


decode_state = msgpack.Decoder(State).decode


class Journal:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._keys = keys
        self._token = uuid.uuid4().hex

    def lock(self, lease_seconds: float) -> bytes:
        """Waits for the lock, finishes any unfinished commit, and returns the state."""
        keys = self._keys
        attempt = ("EVAL", _TRY_LOCK, 3, keys.lock, keys.meta, keys.journal, self._token, round(lease_seconds * 1000))
        progress = self._connection.reads_of(keys.steps)
        taken, *steps = self._connection.run([attempt, *progress])
        while not taken:
            time.sleep(random.uniform(0.001, 0.004))
            taken = self._connection.call(*attempt)
        state: bytes | None = taken[0]
        if state and taken[1] and (unfinished := self._connection.call("GET", keys.journal)):
            self.apply(msgpack.decode(unfinished))
            self._connection.call("EVAL", _FINISH, 3, keys.lock, keys.meta, keys.journal, "", state)
        # The first reading may be from before the lock was ours.
        if not state or not (_level(state, steps) or _level(state, self._connection.run(progress))):
            if self._connection.call("HGET", keys.meta, "state") != state:
                return self.lock(lease_seconds * 2)  # the lease ran out, and another writer went on
            raise StoreDamagedError(DAMAGED)
        return state

    def decide(self, expected: bytes, state: State, writes: Iterable[Write]) -> list[Step] | None:
        """Makes the commit certain, unless another came first."""
        keys, draft = self._keys, self._keys.draft(self._token)
        steps = _numbered(writes, state.steps)
        state.commits += 1
        _, decided = self._connection.run(
            [
                ("SET", draft, msgpack.encode(steps), "PX", _DRAFT_MILLISECONDS),
                ("EVAL", _DECIDE, 3, keys.meta, draft, keys.journal, expected, msgpack.encode(state)),
            ]
        )
        return steps if decided else None

    def apply(self, steps: list[Step], meanwhile: Callable[[], object] | None = None) -> None:
        commands = [("EVAL", _APPLY, 1, self._keys.steps[shard], number, *flat) for shard, number, flat in steps]
        self._connection.run(commands, meanwhile)

    def release(self, applied: State | None = None) -> None:
        keys, state = self._keys, msgpack.encode(applied) if applied else b""
        self._connection.call("EVAL", _FINISH, 3, keys.lock, keys.meta, keys.journal, self._token, state)


def _level(state: bytes, replies: list[list[bytes | None]]) -> bool:
    return [int(step or 0) for steps in replies for step in steps] == decode_state(state).steps


def _numbered(writes: Iterable[Write], last_steps: list[int]) -> list[Step]:
    steps: list[Step] = []
    filling: dict[int, list[bytes | str | int | float]] = {}
    weights = [0] * len(last_steps)
    for shard, command in writes:
        # A packed command has few arguments, and its work is in the last.
        weight = len(cast(bytes, command[-1])) // _PACKED[command[0]] if command[0] in _PACKED else len(command)
        if shard not in filling or weights[shard] + weight > _WEIGHT_PER_STEP:
            last_steps[shard] += 1
            filling[shard], weights[shard] = [], 0
            steps.append((shard, last_steps[shard], filling[shard]))
        filling[shard].append(len(command))
        filling[shard] += command
        weights[shard] += weight
    return steps
