"""Named tokens with roles. A token is 256 random bits, so its plain hash is all the protection that it needs."""

import re
import secrets
from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal

from msgspec import Struct, msgpack

from streamer.errors import UsageError
from streamer.review import keys
from streamer.review.audit import COMMAND_LINE, OWNER, AuditLog
from streamer.store.kept import Kept
from streamer.store.store import Store
from streamer.store.view import Transaction

Role = Literal["viewer", "moderator", "producer"]

PREFIX = "streamer_"

_NAME = re.compile(r"\w([\w .@'-]{0,62}\w)?")


class Holder(Struct, frozen=True):
    name: str
    role: Role
    added_at: datetime


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept, self._log = Kept(store, keys.TOKENS), AuditLog(store)

    def add(self, name: str, role: Role) -> str:
        """Returns the token, which cannot be had again."""
        if not _NAME.fullmatch(name):
            raise UsageError("a name takes up to 64 letters and digits, with spaces or . @ ' - between them")
        token, holder = PREFIX + secrets.token_hex(32), Holder(name, role, datetime.now(UTC))

        def work(transaction: Transaction) -> None:
            taken = [OWNER, COMMAND_LINE, *(other.name for other in self.holders())]
            if name.casefold() in map(str.casefold, taken):
                raise UsageError(f"the name {name!r} is taken: choose another, or remove its token first")
            transaction.other_writes += self._kept.writes({_hashed(token): msgpack.encode(holder)})
            transaction.other_writes += self._log.writes(COMMAND_LINE, "add token", name, role)

        self._store.transact(work)
        self._kept.secure()
        return token

    def remove(self, name: str) -> None:
        gone = [field for field, holder in self._all().items() if holder.name.casefold() == name.casefold()]
        if not gone:
            raise UsageError(f"no token is named {name!r}")
        self._log.change(self._kept, dict.fromkeys(gone), COMMAND_LINE, "remove token", name)

    def holders(self) -> list[Holder]:
        """The oldest first."""
        return sorted(self._all().values(), key=lambda holder: holder.added_at)

    def holder(self, token: str) -> Holder | None:
        raw = self._kept.get(_hashed(token))
        return msgpack.decode(raw, type=Holder) if raw else None

    def exist(self) -> bool:
        return bool(self._store.connection.call("EXISTS", self._kept.key))

    def _all(self) -> dict[bytes, Holder]:
        return {field: msgpack.decode(raw, type=Holder) for field, raw in self._kept.all().items()}


def _hashed(token: str) -> bytes:
    return sha256(token.encode()).hexdigest().encode()
