"""Put the posts of files in time order, each wording once."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice, pairwise
from operator import attrgetter, le
from typing import TYPE_CHECKING, cast

from streamer.batching import batched
from streamer.readers.spool import Spool
from streamer.readers.versions import Arrival, settle_versions
from streamer.records import Post, times_of

if TYPE_CHECKING:
    from numpy import bool_, int64
    from numpy.typing import NDArray

_NO_TIME = -(2**62)
_MAX_SET_SIZE = 100_000  # beyond it, NumPy finds repeated ids soon enough to repay its import

_is_numbered = attrgetter("numbered")


class PostSorter:
    def __init__(self, note: Callable[[str], None]) -> None:
        self.posts = Spool(Post, _weigh)
        self.text_bytes = 0
        self.has_numbered = False
        self._note = note
        self._times = array("q")
        self._id_hashes = array("q")
        self._untimed = 0
        self._file_starts: list[int] = []
        self._is_in_order = True
        self._last_place = (_NO_TIME, 0, "")

    @property
    def timed(self) -> bool:
        return self._untimed < len(self._times)

    def start_file(self) -> None:
        self._file_starts.append(len(self._times))

    def add(self, posts: list[Post]) -> None:
        times = times_of(posts)
        untimed, ids = times.count(None), [post.id for post in posts]
        known = [_NO_TIME if time is None else time for time in times] if untimed else cast(list[int], times)
        self._untimed += untimed
        self._times.fromlist(known)
        self._id_hashes.fromlist(list(map(hash, ids)))
        self._is_in_order = self._is_in_order and self._follows_last(known, ids)
        self.has_numbered = self.has_numbered or any(map(_is_numbered, posts))
        self._keep(posts)

    def finish(self, *, ids_may_clash: bool) -> None:
        """After this, `posts` is in its final order."""
        count = len(self._times)
        is_plain = count <= _MAX_SET_SIZE and len(set(self._id_hashes)) == count and self._untimed in (0, count)
        was_changed = not is_plain and self._settle(ids_may_clash)
        if self.timed and (was_changed or not self._is_in_order):
            self.posts.sort(lambda post: (post.time, len(post.id), post.id))

    def rewrite(self, change: Callable[[Spool[Post]], Iterable[Post]]) -> None:
        """Replace the posts with changed ones, in the same order."""
        with self.posts as old:
            self.posts, self.text_bytes = Spool(Post, _weigh), 0
            for posts in batched(change(old), 1_000):
                self._keep(posts)

    def _follows_last(self, times: list[int], ids: list[str]) -> bool:
        places = [self._last_place, *zip(times, map(len, ids), ids, strict=True)]
        self._last_place = places[-1]
        return all(map(le, places, islice(places, 1, None)))

    def _settle(self, ids_may_clash: bool) -> bool:
        """Date the posts that have no time, and reduce those that share an id to their versions."""
        import numpy as np

        hashes = np.frombuffer(self._id_hashes, np.int64)
        ordered = np.sort(hashes)
        is_repeated = np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
        if not is_repeated.any() and not (self.timed and self._untimed):
            return False
        if self.timed and self._untimed:
            self._note(f"Posts without a time ({self._untimed:,}) were dated by their place among the others.")
        with self.posts as unsettled, Spool(Arrival, _weigh_arrival) as aside:
            self.posts, self.text_bytes = Spool(Post, _weigh), 0
            aside.fill(self._set_aside(unsettled, is_repeated))
            unsettled.close()
            aside.sort(
                lambda arrival: (arrival.post.id, arrival.post.time or 0, arrival.post.touched_at or 0, arrival.rank)
            )
            with Spool(Arrival, _weigh_arrival) as settled:
                for _, group in groupby(aside, lambda arrival: arrival.post.id):
                    settled.extend(list(settle_versions(group, ids_may_clash=ids_may_clash, note=self._note)))
                aside.close()
                if not self.timed:
                    settled.sort(lambda arrival: arrival.rank)
                for arrival in settled:
                    self._keep([arrival.post])
        return True

    def _set_aside(self, posts: Spool[Post], is_repeated: "NDArray[bool_]") -> Iterator[Arrival]:
        """Keep the posts whose id is their own. Without times, all go aside, to be put back by their rank."""
        ranks, clocks = self._arrivals(is_repeated)
        timed = self.timed
        for post, repeated, rank, clock in zip(posts, is_repeated.data, ranks.data, clocks.data, strict=True):
            if timed and post.time is None:
                post.observed_at = clock
            if repeated or not timed:
                yield Arrival(post, rank, clock if timed else None)
            else:
                self._keep([post])

    def _keep(self, posts: list[Post]) -> None:
        size = sum([len(text) if (text := post.text).isascii() else len(text.encode()) for post in posts])
        self.text_bytes += size
        self.posts.extend(posts, size)

    def _arrivals(self, is_repeated: "NDArray[bool_]") -> tuple["NDArray[int64]", "NDArray[int64]"]:
        """Each post's rank and clock, as `Arrival` has them."""
        import numpy as np

        times = np.frombuffer(self._times, np.int64)
        steps = np.arange(len(times))
        ranks = steps.copy()
        for start, end in pairwise([*self._file_starts, len(times)]):
            # An edit carries its post's old time, which says nothing of the direction.
            if _is_newest_first(times[start:end][~is_repeated[start:end]]):
                ranks[start:end] = steps[start:end][::-1]
        # Turning round twice is no change, so the ranks lead both to arrival order and back.
        arrived = times[ranks] - steps
        arrived[0] = arrived[np.argmax(times[ranks] != _NO_TIME)]
        return ranks, (np.maximum.accumulate(arrived) + steps)[ranks]


def _is_newest_first(times: "NDArray[int64]") -> bool:
    """Most steps go back in time. In a shuffled file about half do, and it is taken as it stands."""
    known = times[times != _NO_TIME]
    return bool((known[1:] < known[:-1]).sum() > 2 * (known[1:] > known[:-1]).sum())


def _weigh(post: Post) -> int:
    return len(post.text)


def _weigh_arrival(arrival: Arrival) -> int:
    return len(arrival.post.text) + 100
