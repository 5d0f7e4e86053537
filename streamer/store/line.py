"""The line in which batches go through the store, side by side and yet in one order.

A batch takes a ticket, and shows the later ones a draft of its wordings. It enters the index after every earlier batch
has, and commits after every earlier batch has. All else it does at the same time as they do.
"""

import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Self

import numpy as np
from msgspec import Raw, Struct, msgpack

from streamer.arrays import are_among
from streamer.compiled import Ints
from streamer.errors import StoreUnavailableError
from streamer.store.connection import Command, Connection
from streamer.store.keys import Keys, as_keys, as_numbers
from streamer.store.scripts import EVEN_WHEN_FULL, NOW_FUNCTION, UNLESS_FULL

# A living process renews its tickets, so this is how long one that died holds the others up.
LEASE_MILLISECONDS = 5000
_RENEWAL_SECONDS = 1.0
_LONGEST_WAIT_MILLISECONDS = 250
_DRAFT_SECONDS = 24 * 3600  # only for a draft that its ticket no longer stands for


class Stage(IntEnum):
    TAKEN = 0
    DRAFTED = 1
    INDEXED = 2
    VOID = 3  # its holder died or gave up; it keeps its draft until a commit has taken its entries out of the index
    GONE = 4


# A ticket is a field of the line: its number, and its token, stage and deadline.
TAKE_FUNCTION = f"""{NOW_FUNCTION}
local function take(line, token)
  local number = redis.call('HINCRBY', line, 'last', 1)
  redis.call('HSET', line, number, cmsgpack.pack(token, {Stage.TAKEN:d}, now() + {LEASE_MILLISECONDS}))
  return number
end
"""
_TAKE = f"{EVEN_WHEN_FULL}{TAKE_FUNCTION} return take(KEYS[1], ARGV[1])"

# Gives the stage of each earlier ticket, and the place in the stream of moves from which to wait for them.
_ADVANCE = f"""{EVEN_WHEN_FULL}{NOW_FUNCTION}
local line, own, wanted, time = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[3]), now()
local stored = redis.call('HGET', line, own)
if not stored then return false end
local token, stage = cmsgpack.unpack(stored)
if token ~= ARGV[2] or (stage == {Stage.VOID:d} and wanted ~= {Stage.GONE:d}) then return false end
if wanted == {Stage.GONE:d} then
  redis.call('HDEL', line, own)
else
  redis.call('HSET', line, own, cmsgpack.pack(token, math.max(stage, wanted), time + {LEASE_MILLISECONDS}))
end
local tickets, earlier, awaited = redis.call('HGETALL', line), {{}}, false
for at = 1, #tickets, 2 do
  local number = tonumber(tickets[at]) or own
  awaited = awaited or number > own
  if number < own then
    local other, reached, deadline = cmsgpack.unpack(tickets[at + 1])
    if deadline < time and reached ~= {Stage.VOID:d} then
      reached = {Stage.VOID:d}
      redis.call('HSET', line, number, cmsgpack.pack(other, reached, deadline))
    end
    earlier[#earlier + 1] = {{number, reached}}
  end
end
if awaited and wanted > stage then redis.call('XADD', KEYS[2], 'MAXLEN', 1, '*', 'ticket', own) end
local last = #earlier > 0 and redis.call('XREVRANGE', KEYS[2], '+', '-', 'COUNT', 1)[1]
return {{earlier, last and last[1] or '0'}}
"""
# A draft is of use only while its batch runs, so it is kept out of Redis's log.
_SHOW = f"redis.set_repl(redis.REPL_NONE) redis.call('SET', KEYS[1], ARGV[1], 'EX', {_DRAFT_SECONDS})"


class TicketLostError(StoreUnavailableError):
    """The process was silent for so long that the others went on without it. Nothing of its batch was committed."""


class Draft(Struct, array_like=True):
    """A batch's wordings and posts. Every later batch reads it, and unpacks only the few texts that it needs."""

    wordings: bytes
    """Their keys, joined."""
    posts: bytes
    firsts: Raw
    """The rank and the text of each wording's earliest post in the batch."""

    @classmethod
    def of(cls, wordings: Iterable[bytes], posts: Iterable[bytes], firsts: Iterable[tuple[bytes, str]]) -> Self:
        return cls(b"".join(wordings), b"".join(posts), Raw(msgpack.encode(list(firsts))))

    def firsts_of(self, wanted: Ints) -> dict[bytes, tuple[bytes, str]]:
        """For those of these wordings that it has."""
        own = as_numbers([self.wordings])
        places = np.flatnonzero(are_among(own, wanted))
        firsts = msgpack.decode(self.firsts, type=list[Raw]) if len(places) else []
        return {key: _decode_first(firsts[at]) for key, at in zip(as_keys(own[places]), places.tolist(), strict=True)}


_decode_first = msgpack.Decoder(tuple[bytes, str]).decode


class Line:
    """Safe to share between threads."""

    def __init__(self, connection: Connection, keys: Keys) -> None:
        self.connection = connection
        self.keys = keys
        self._held: set[Ticket] = set()
        self._closed = threading.Event()
        self._renewer: threading.Thread | None = None

    def take(self) -> "Ticket":
        token = uuid.uuid4().hex
        return Ticket(self, self.connection.call("EVAL", _TAKE, 1, self.keys.line, token), token)

    def hold(self, ticket: "Ticket") -> None:
        self._held.add(ticket)
        if self._renewer is None:
            self._renewer = threading.Thread(target=self._renew, name="tickets", daemon=True)
            self._renewer.start()

    def let_go(self, ticket: "Ticket") -> None:
        self._held.discard(ticket)

    def close(self) -> None:
        self._closed.set()

    def _renew(self) -> None:
        while not self._closed.wait(_RENEWAL_SECONDS):
            for ticket in self._held.copy():
                with suppress(StoreUnavailableError):
                    ticket.renew()


class Ticket:
    """It is renewed only inside its `with`. Leaving that before its commit makes it void."""

    def __init__(self, line: Line, number: int, token: str) -> None:
        self._line = line
        self._connection, self._keys = line.connection, line.keys
        self.number, self.token = number, token
        self._is_first = self._has_draft = self._is_committed = False

    def __enter__(self) -> Self:
        self._line.hold(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._line.let_go(self)
        if not self._is_committed:
            with suppress(StoreUnavailableError):  # its lease ends in the same way
                self._advance(Stage.VOID if self._has_draft else Stage.GONE)

    def exchange_drafts(self, own: Draft, *, brings_posts: bool) -> list[Draft]:
        """Gives those of the earlier batches that are not committed yet, oldest first."""
        script, name = (UNLESS_FULL if brings_posts else EVEN_WHEN_FULL) + _SHOW, self._keys.draft(self.number)
        self._connection.call("EVAL", script, 1, name, msgpack.encode(own))
        self._has_draft = True
        # Void ones too: a batch between may yet take their entries out, so the backlog must index those wordings.
        return self._drafts(self._await_earlier(Stage.DRAFTED, reached=Stage.DRAFTED))

    @contextmanager
    def turn_at_index(self) -> Iterator[None]:
        self._await_earlier(Stage.INDEXED)
        yield
        self._advance(Stage.INDEXED)

    def pass_index(self) -> None:
        """For a batch that only reads the index, once the earlier ones are in it."""
        with self.turn_at_index():
            pass

    @contextmanager
    def turn_to_commit(self) -> Iterator[list[Draft]]:
        """Gives the drafts of the void tickets ahead, whose index entries the commit must remove."""
        void = self._await_earlier(Stage.VOID)
        yield self._drafts(void)
        # Only now, so that a later batch always finds a wording in a draft or else in the store.
        endings: list[Command] = [("UNLINK", self._keys.draft(number)) for number in (*void, self.number)]
        endings += [("HDEL", self._keys.line, number) for number in void]
        self._connection.run([*endings, self._move(Stage.GONE)])
        self._is_committed = True

    def renew(self) -> None:
        """Raises if the ticket is void."""
        self._advance(Stage.TAKEN)

    def _await_earlier(self, stage: Stage, reached: Stage = Stage.TAKEN) -> list[int]:
        """The earlier tickets that are still in the line, once all have come to this stage."""
        while not self._is_first:
            earlier, last_move = self._advance(reached)
            self._is_first = not earlier
            if all(theirs >= stage for theirs in earlier.values()):
                return sorted(earlier)
            self._connection.call(
                "XREAD", "BLOCK", _LONGEST_WAIT_MILLISECONDS, "STREAMS", self._keys.line_moves, last_move
            )
        return []

    def _advance(self, stage: Stage) -> tuple[dict[int, int], bytes]:
        """A stage that it has passed only renews its lease."""
        if not (reply := self._connection.call(*self._move(stage))):
            raise TicketLostError("the batch has lost its place in the store's line")
        return dict(reply[0]), reply[1]

    def _move(self, stage: Stage) -> Command:
        return "EVAL", _ADVANCE, 2, self._keys.line, self._keys.line_moves, self.number, self.token, int(stage)

    def _drafts(self, tickets: list[int]) -> list[Draft]:
        found = self._connection.run([("GET", self._keys.draft(number)) for number in tickets])
        return [msgpack.decode(packed, type=Draft) for packed in found if packed]
