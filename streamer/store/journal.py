"""Commits that span shards.

Nothing is atomic across shards, so a commit is first written whole to one key, the journal, and then applied to each
shard in numbered steps. A step is applied exactly once however often it is sent, so whoever next takes the lock can
finish the commit of a writer that died. The lock only saves wasted work: a commit holds if no other came before it.
"""

import random
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import zstandard
from msgpack import packb
from msgspec import Struct, msgpack

from streamer.errors import StoreDamagedError
from streamer.store.connection import DAMAGED, Command, Connection, StoreFullError, even_when_full
from streamer.store.keys import Keys
from streamer.store.postings import REMOVE_COMMAND, REMOVE_FUNCTION
from streamer.store.scripts import EVEN_WHEN_FULL, RELEASE
from streamer.store.tables import ITEMS_PER_COMMAND, Write, in_parts

STATE_FIELD = "progress"

_ARGUMENTS_PER_STEP = 3000
_BYTES_PER_REMOVAL_WEIGHT = 4
_QUICKEST = -1  # level of compression

_TRY_LOCK = f"""{EVEN_WHEN_FULL}
if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return false end
return {{redis.call('HGET', KEYS[2], '{STATE_FIELD}')}}
"""
# What earlier commits left here belongs to writers that died or lost.
_TIDY = f"""{EVEN_WHEN_FULL}
for _, name in ipairs(redis.call('HKEYS', KEYS[1])) do
  if tonumber(name:match('%d+')) < tonumber(ARGV[1]) then redis.call('HDEL', KEYS[1], name) end
end
"""
_DECIDE = f"""{EVEN_WHEN_FULL}
if redis.call('HGET', KEYS[1], '{STATE_FIELD}') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], '{STATE_FIELD}', ARGV[2])
return 1
"""
# Every key is declared, so a slot that is being moved refuses the step whole.
# The commands travel as one string, since each argument costs more to send than to unpack.
_APPLY = f"""{EVEN_WHEN_FULL}{REMOVE_FUNCTION}
local done, step = tonumber(redis.call('GET', KEYS[1])) or 0, tonumber(ARGV[1])
if done >= step then return 0 end
if done < step - 1 then return redis.error_reply('STREAMER_GAP') end
redis.call('SET', KEYS[1], ARGV[1])
local commands, call, unpack = cmsgpack.unpack(ARGV[2]), redis.call, unpack
for i = 1, #commands do
  local command = commands[i]
  if command[1] == '{REMOVE_COMMAND}' then unpost(command[2], command[3]) else call(unpack(command)) end
end
return 1
"""


class Step(Struct, array_like=True, gc=False):
    """Commands for one shard."""

    shard: int
    names: list[bytes]
    """The keys that they name."""
    commands: bytes


class State(Struct, array_like=True):
    """The little that every transaction needs to know."""

    steps: list[int]
    """How many steps each shard has applied."""
    birth: str
    """Tells this store from an earlier one of the same name."""
    commits: int = 0
    journal: str = ""
    """The name under which the last commit waits, until every shard has applied it."""
    clock: int | None = None
    """The stream's present time: the highest watermark so far."""
    newest: int | None = None
    """The latest time of any post, leaving out those dated in the future."""
    watchlist_version: int = 0
    timed: bool = False
    """Whether any post came with a time."""
    keeps_outbox: bool = False
    last_deletion: int = 0
    """The number of the last commit that brought one, if any has."""
    revision_floor: int = 0
    """Added to the revision of every event that goes out."""
    last_author_deletion: int = 0
    """As `last_deletion`, of those that took the posts or the name of an account."""


decode_state = msgpack.Decoder(State).decode


class Journal:
    """One try at a commit."""

    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._keys = keys
        self._token = uuid.uuid4().hex

    def lock(self, lease_seconds: float) -> bytes:
        """Waits for the lock, finishes any unfinished commit, and returns the state."""
        keys = self._keys
        attempt = ("EVAL", _TRY_LOCK, 2, keys.lock, keys.meta, self._token, round(lease_seconds * 1000))
        progress = self._connection.reads_of(keys.steps)
        taken, *applied = self._connection.run([attempt, *progress])
        while not taken:
            time.sleep(random.uniform(0.001, 0.004))
            taken = self._connection.call(*attempt)
        if (stored := taken[0]) is None:
            raise StoreDamagedError(DAMAGED)
        state = decode_state(stored)
        # The first reading may be from before the lock was ours.
        if _is_level(state, applied) or _is_level(state, self._connection.run(progress)):
            return cast(bytes, stored)
        if unfinished := self._connection.call("HGET", keys.journal(state.commits), state.journal):
            self._apply(msgpack.decode(zstandard.decompress(unfinished), type=list[tuple[int, Step]]))
            self._connection.call("HDEL", keys.journal(state.commits), state.journal)
        if _is_level(state, self._connection.run(progress)):
            return cast(bytes, stored)
        if self._connection.call("HGET", keys.meta, STATE_FIELD) != stored:
            return self.lock(lease_seconds * 2)  # the lease ran out, and another writer went on
        raise StoreDamagedError(DAMAGED)

    def commit(self, expected: bytes, state: State, steps: Iterable[Step]) -> bool:
        """1. Write the journal. 2. Decide, unless another commit came first. 3. Apply. 4. Drop the journal."""
        numbered = []
        for step in steps:
            state.steps[step.shard] += 1
            numbered.append((state.steps[step.shard], step))
        state.commits += 1
        state.journal = f"{state.commits} {self._token}"
        call, journal = self._connection.call, self._keys.journal(state.commits)

        writing = "HSET", journal, state.journal, zstandard.compress(msgpack.encode(numbered), _QUICKEST)
        try:
            self._connection.run([("EVAL", _TIDY, 1, journal, state.commits), writing])
        except StoreFullError:
            self._connection.run([even_when_full(*writing)])  # only then, since Lua is slow to take so many bytes
        if decided := call("EVAL", _DECIDE, 1, self._keys.meta, expected, msgpack.encode(state)):
            self._apply(numbered)
        self._connection.run([("HDEL", journal, state.journal), self._unlocking()])
        return bool(decided)

    def release(self) -> None:
        self._connection.call(*self._unlocking())

    def _unlocking(self) -> Command:
        return "EVAL", RELEASE, 1, self._keys.lock, self._token

    def _apply(self, steps: list[tuple[int, Step]]) -> None:
        commands: list[Command] = []
        for number, step in steps:
            names = self._keys.steps[step.shard], *step.names
            commands.append(("EVAL", _APPLY, len(names), *names, number, step.commands))
        self._connection.run(commands)


def in_steps(writes: Iterable[Write]) -> list[Step]:
    """Each short enough not to hold the server up. A command names one key, as its first argument."""
    by_shard: defaultdict[int, list[Command]] = defaultdict(list)
    for shard, command in writes:
        if type(command[0]) is not bytes:
            by_shard[shard].append(list(map(_as_text, command)))  # Lua would round a number
        elif len(command) <= ITEMS_PER_COMMAND:
            by_shard[shard].append(command)
        else:
            by_shard[shard] += ([*command[:2], *part] for part in in_parts(list(command[2:])))
    steps = []
    for shard, commands in by_shard.items():
        start = weight = 0
        for end, command in enumerate(commands, 1):
            is_removal = command[0] == REMOVE_COMMAND
            weight += len(cast(bytes, command[2])) // _BYTES_PER_REMOVAL_WEIGHT if is_removal else len(command)
            if weight > _ARGUMENTS_PER_STEP or end == len(commands):
                names = cast(list[bytes], [command[1] for command in commands[start:end]])
                steps.append(Step(shard, names, packb(commands[start:end], use_bin_type=False)))  # as Redis reads it
                start, weight = end, 0
    return steps


def _as_text(argument: bytes | str | float) -> bytes | str:
    return argument if isinstance(argument, bytes) else str(argument)


def _is_level(state: State, replies: list[list[bytes | None]]) -> bool:
    return [int(step or 0) for steps in replies for step in steps] == state.steps
