"""Keeps the queue in step with the store. All the work is done outside the commit lock, which only saves it."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Self

from msgspec import msgpack
from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.review import keys
from streamer.review.identity import identify, still_known
from streamer.review.mutes import Muting
from streamer.review.queue import Queue, alert_event
from streamer.review.schema import Kind, Raised
from streamer.review.silenced import Silenced, silenced
from streamer.review.survey import Measured, Name, Survey
from streamer.store.rows import MergedInto
from streamer.store.tables import Write, in_parts
from streamer.store.view import Transaction
from streamer.times import MINUTE, SECOND

_LOOK_SECONDS = 1.0
_REST_PER_SECOND_OF_WORK = 9
_LONGEST_REST_SECONDS = 30.0
_SMALL_STORE_POSTS = 50_000
_FEW_ALERTS = 500
_ALERTS_PER_COMMIT = 500

log = logging.getLogger(__name__)


class Scout:
    """Any number may run on one store: each alert is announced once. In a `with`, it works in the background."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._store, self._queue = tracer, tracer.store, Queue(tracer.store)
        self._surveys = self._store.keys.derived(keys.SURVEYS)
        self._measured: dict[Name, tuple[int, Measured]] = {}
        self._premises: object = None
        self._minute = 0
        self._seen: tuple[str, int] | None = None
        self._seconds = 0.0
        self._is_hurried = False
        self._one_survey, self._closed = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="alerts", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()

    def refresh(self) -> None:
        """Brings the queue up to date, if the store has changed."""
        with self._one_survey:
            while (version := self._version()) != self._seen and not self._closed.is_set():
                started = time.thread_time()
                is_saved = self._survey(version[0])
                self._seconds = time.thread_time() - started
                if is_saved:
                    self._seen = version
                    return

    def refresh_if_quick(self) -> None:
        """For a reader, who on a small store then sees the alerts of posts that were sent a moment ago."""
        if self._is_quick():
            with suppress(StoreUnavailableError):  # a full Redis can still be read
                self.refresh()

    def hurry(self) -> None:
        """After a change of the mutes, which has every alert measured again: at once if they are few, or else soon."""
        if self._is_quick():
            self.refresh()
        else:
            self._is_hurried = True

    def _is_quick(self) -> bool:
        if self._seen:
            return len(self._measured) < _FEW_ALERTS
        return self._store.counts().get("posts", 0) < _SMALL_STORE_POSTS

    def _keep_up(self) -> None:
        lease = self._store.keys.lease(keys.DUTY)
        while not self._closed.wait(_LOOK_SECONDS):
            # The lease only saves work: it rests every process on the store for as long as this one would.
            rest = min(_LONGEST_REST_SECONDS, max(_LOOK_SECONDS / 2, self._seconds * _REST_PER_SECOND_OF_WORK))
            try:
                take_turn = "SET", lease, "", "NX", "PX", round(rest * 1000)
                if self._is_hurried or (self._version() != self._seen and self._store.connection.call(*take_turn)):
                    self._is_hurried = False
                    self.refresh()
            except (StoreUnavailableError, StoreDamagedError, KeyError):  # an outage, or half a commit
                continue
            except Exception:  # tracing goes on, and this is tried again
                log.exception("the queue of alerts was not refreshed")

    def _version(self) -> tuple[str, int]:
        state = self._store.state()
        return state.birth, state.commits

    def _survey(self, birth: str) -> bool:
        """False if another process saved its survey first."""
        number = self._number()
        raised, decisions = self._queue.raised(), self._queue.decisions()
        muting, threshold = Muting(self._tracer), self._queue.threshold()
        survey = Survey(self._tracer, muting)
        versions, successors = survey.listing(threshold)
        self._measure(survey, versions, (birth, muting.mutes))
        found = {name: one for name, (_, one) in self._measured.items() if _deserves_alert(one, threshold)}

        known = still_known(raised, decisions)
        successors |= self._merged_cascades(known, found)
        alerts = identify(found, known, decisions, successors, round(time.time() * SECOND))
        changed = [(alert_id, one) for alert_id, one in alerts.items() if one != raised.get(alert_id) or _is_news(one)]

        name = self._store.keys.derived
        writes: list[Write] = [(0, ("HDEL", name(keys.RAISED), *part)) for part in in_parts([*raised.keys() - alerts])]
        if (muted := self._silenced(muting)) != silenced(self._store):
            writes.append((0, ("SET", name(keys.SILENCED), msgpack.encode(muted))))
        parts = list(in_parts(changed, _ALERTS_PER_COMMIT)) or ([[]] if writes else [])
        return all(self._save(number + at, part, [] if at else writes) for at, part in enumerate(parts))

    def _measure(self, survey: Survey, versions: Mapping[Name, int], premises: object) -> None:
        """Only what has changed, and once a minute of the stream what has a pace."""
        minute = survey.since // MINUTE
        held = self._measured if premises == self._premises else {}
        measured = {
            name: (version, one)
            for name, (version, one) in held.items()
            if versions.get(name) == version and (minute == self._minute or not one.subject.recent)
        }
        for one in survey.measure([name for name in versions if name not in measured]):
            name = one.subject.kind, one.subject.id
            measured[name] = versions[name], one
        self._measured, self._premises, self._minute = measured, premises, minute

    def _merged_cascades(self, known: Mapping[str, Raised], found: Mapping[Name, Measured]) -> dict[Name, Name]:
        subjects = (raised.subject for raised in known.values() if raised.subject.kind == "cascade")
        missing = [bytes.fromhex(subject.id) for subject in subjects if ("cascade", subject.id) not in found]
        cascades = self._store.view().cascades
        cascades.load(missing)
        return {
            ("cascade", key.hex()): ("cascade", row.cascade.hex())
            for key in missing
            if isinstance(row := cascades.get(key), MergedInto)
        }

    def _silenced(self, muting: Muting) -> Silenced:
        def muted(kind: Kind) -> frozenset[str]:
            subjects = (one.subject for _, one in self._measured.values())
            return frozenset(subject.id for subject in subjects if subject.is_muted and subject.kind == kind)

        cascades = muted("cascade") | {cascade.cascade_id for cascade in muting.named_cascades()}
        return Silenced(frozenset(muting.accounts), cascades, muted("topic"), muted("group"))

    def _save(self, number: int, alerts: list[tuple[str, Raised]], writes: list[Write]) -> bool:
        events = [alert_event(alert_id, one) for alert_id, one in alerts if _is_news(one)]
        fields = [
            (alert_id.encode(), msgpack.encode(replace(one, is_announced=True) if _is_news(one) else one))
            for alert_id, one in alerts
        ]
        writes = [*writes, (0, ("SET", self._surveys, number + 1))]
        if fields:
            writes.append((0, ("HSET", self._store.keys.derived(keys.RAISED), *chain.from_iterable(fields))))

        def work(transaction: Transaction) -> bool:
            if is_next := self._number() == number:
                transaction.other_writes += writes
                transaction.events += events
            return is_next

        return self._store.transact(work)

    def _number(self) -> int:
        return int(self._store.connection.call("GET", self._surveys) or 0)


def _deserves_alert(found: Measured, threshold: int) -> bool:
    return found.subject.kind != "cascade" or (found.subject.accounts or found.subject.posts) >= threshold


def _is_news(raised: Raised) -> bool:
    return not raised.is_announced and not raised.subject.is_muted
