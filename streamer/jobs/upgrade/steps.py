"""The upgrade, step by step. Each can be done again, so a process that is killed leaves the rest to the next."""

import logging
import math
import time
from contextlib import closing
from dataclasses import replace

from streamer.copies.tracer import Tracer
from streamer.jobs.upgrade.cascades import keep_cascade_ids
from streamer.jobs.upgrade.format_1 import OldStore
from streamer.jobs.upgrade.posts import move_posts
from streamer.store.activity import SERIES
from streamer.store.connection import Connection
from streamer.store.kept import Kept
from streamer.store.keys import FORMAT_VERSION, Keys
from streamer.store.lease import Lease
from streamer.store.settings import StoreSettings
from streamer.store.store import UPGRADING_FIELD, Store, needs_upgrade
from streamer.store.view import Transaction
from streamer.topics.upgrade import upgrade_topics

log = logging.getLogger(__name__)

_LEASE_SECONDS = 5
_REPORT_SECONDS = 3
_COUNTED_ANEW = (*SERIES, "cap_", "watchlist_hits")


def upgrade(connection: Connection, settings: StoreSettings) -> None:
    """Of processes that open the store together, one upgrades it and the others wait."""
    lease = Lease(connection, Keys(settings.namespace).lease("upgrade"), _LEASE_SECONDS)
    _wait_for(lease)
    with lease.kept():
        if not needs_upgrade(connection, settings.namespace):
            return
        log.warning("Upgrading this store to format %d. That is done once, and may be interrupted.", FORMAT_VERSION)
        old = OldStore(connection, settings.namespace)
        old.finish_last_commit()
        old.drop_derived()
        with closing(Store(connection.url, replace(settings, retention=None), None, upgrading=True)) as store:
            store.keeps_feed = False
            tracer = Tracer(store, binding=False)
            _begin(old, store)
            move_posts(old, tracer, _Progress())
            keep_cascade_ids(old, tracer)
            _end(old, store)
            upgrade_topics(store)
            old.drop_rest()
        connection.call("HDEL", store.keys.meta, UPGRADING_FIELD)
        log.warning("The store is upgraded.")


def _begin(old: OldStore, store: Store) -> None:
    """The outbox is numbered by commit. Until `_end`, no event joins it and no post is too old."""

    def work(transaction: Transaction) -> None:
        state = transaction.state
        state.commits, state.keeps_outbox, state.clock = max(state.commits, old.state.commits), False, None
        state.watchlist_version += 1
        transaction.other_writes += Kept(store, b"watchlist").writes(old.hash(b"watchlist"))

    store.transact(work)


def _end(old: OldStore, store: Store) -> None:
    def work(transaction: Transaction) -> None:
        state, writes, offsets = transaction.state, transaction.other_writes, store.offsets()
        state.clock, state.timed, state.keeps_outbox = old.state.clock, old.state.timed, old.state.keeps_outbox
        state.newest = old.state.newest
        for counted, count in old.hash(b"counts").items():
            if not counted.decode().startswith(_COUNTED_ANEW):
                writes.append((0, ("HSET", store.keys.counts, counted, count)))
        # A replayed batch whose events may not have been sent is to be replayed again.
        for name, offset in offsets.items():
            if (partition := name.removesuffix("/unsent")) != name:
                writes.append((0, ("HDEL", store.keys.offsets, name)))
                if 0 <= offset < offsets.get(partition, 0):
                    writes.append((0, ("HSET", store.keys.offsets, partition, str(offset))))

    store.transact(work)


class _Progress:
    def __init__(self) -> None:
        self._reported_at = -math.inf

    def __call__(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._reported_at > _REPORT_SECONDS:
            log.warning("Upgrading: %s of %s posts.", f"{done:,}", f"{total:,}")
            self._reported_at = time.monotonic()


def _wait_for(lease: Lease) -> None:
    if not lease.take():
        log.warning("Waiting for another process to upgrade the store.")
        while not lease.take():
            time.sleep(0.2)
