"""A server's study, kept in step with the store."""

import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import NamedTuple

from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.study.links import read_links
from streamer.study.posts import Posts, read_posts
from streamer.study.search import searchable
from streamer.study.study import Study

_REST_PER_SECOND_OF_WORK = 5
_LONGEST_REST_SECONDS = 15
_NOT_WORTH_SPARING_SECONDS = 0.05
_MOST_POSTS_WAITED_FOR = 250_000  # reading more again takes about a second or longer
_UNASKED_REFRESH_SECONDS = 60
_WARM_UP_SECONDS = 5


class Version(NamedTuple):
    birth: str
    commits: int
    is_applied: bool
    """Whether the last commit has reached every shard."""
    last_deletion: int
    last_author_deletion: int

    def has(self, commit: int) -> bool:
        return commit < self.commits or (commit == self.commits and self.is_applied)


class _Refresh(NamedTuple):
    version: Version
    posts: Future[Posts]
    """Ready before the rest, and all that a search needs."""
    study: Future[Study]


class StudyCache:
    """Answers wait for the latest changes, unless a large store only grew, or it is written faster than it is read."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._lock = threading.Lock()
        self._latest: _Refresh | None = None
        self._finished: _Refresh | None = None
        self._times_outrun = 0
        """How many costly readings in a row the store has changed during."""
        self._is_large_and_behind = False
        self._rest_until = 0.0

    def warm_up(self) -> None:
        """Starts reading, and gives that a few seconds, so that the first search need not wait."""
        threading.Thread(target=self._keep_fresh, name="study-keeper", daemon=True).start()
        wait([self._refresh().posts], _WARM_UP_SECONDS)

    def get(self) -> Study:
        return self._refresh().study.result()

    def posts(self) -> Posts:
        return self._refresh().posts.result()

    @property
    def catching_up(self) -> bool:
        return self._times_outrun > 1 or self._is_large_and_behind

    def _refresh(self) -> _Refresh:
        """The one to answer from."""
        version, latest, finished = self._version(), self._latest, self._finished
        if finished and latest:
            has_failed = latest.study.done() and latest.study.exception() is not None
            read = finished.version
            is_behind = read != version and read.birth == version.birth and read.has(version.last_deletion)
            if not read.has(version.last_author_deletion):
                self._times_outrun = 0  # a deleted post is left out of any answer, but rankings would name an account
            is_large = len(finished.posts.result()) > _MOST_POSTS_WAITED_FOR
            self._is_large_and_behind = is_behind and is_large and not has_failed
        if latest and latest.version != version and not self.catching_up:
            wait([latest.study])  # it began before the change that this answer should have
        with self._lock:
            latest, finished = self._latest, self._finished
            if finished and finished.version == version:
                return finished
            is_resting = self.catching_up and time.monotonic() < self._rest_until
            if latest is None or (latest.study.done() and not is_resting):
                latest = self._latest = _Refresh(version, Future(), Future())
                threading.Thread(target=self._read, args=(latest, finished), name="study", daemon=True).start()
            return finished if finished and self.catching_up else latest

    def _read(self, refresh: _Refresh, finished: _Refresh | None) -> None:
        started = time.thread_time()
        earlier = finished.study.result() if finished and finished.version.birth == refresh.version.birth else None
        try:
            posts = read_posts(self._tracer.store, searchable, earlier.posts if earlier else None)
            refresh.posts.set_result(posts)
            study = Study(posts, read_links(self._tracer, earlier.links.checked_against(posts) if earlier else None))
            _ = study.credits  # so that no request has to work them out
            has_changed = self._version() != refresh.version
        except Exception as error:  # whoever waits gets it, and the next to ask tries again
            self._times_outrun = 0
            for future in refresh.posts, refresh.study:
                if not future.done():
                    future.set_exception(error)
            return
        cost = time.thread_time() - started
        with self._lock:
            self._finished = refresh
            self._times_outrun = self._times_outrun + 1 if has_changed and cost > _NOT_WORTH_SPARING_SECONDS else 0
            self._rest_until = time.monotonic() + min(cost * _REST_PER_SECOND_OF_WORK, _LONGEST_REST_SECONDS)
            refresh.study.set_result(study)

    def _keep_fresh(self) -> None:
        """Even unasked, so that deleted and expired posts leave this process too."""
        while True:
            time.sleep(_UNASKED_REFRESH_SECONDS)
            with suppress(StreamerError):
                self._refresh()

    def _version(self) -> Version:
        state = self._tracer.store.state()
        is_applied = self._tracer.store.is_applied(state)
        return Version(state.birth, state.commits, is_applied, state.last_deletion, state.last_author_deletion)
