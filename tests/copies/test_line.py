"""Workers that read their partitions at any pace, and trace side by side, give the events of one run over a file."""

import random
import threading
import uuid
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.copies.matching import candidates
from streamer.copies.tracer import Tracer
from streamer.errors import StoreBehindError, StoreUnavailableError
from streamer.records import Delete
from streamer.store import rounds
from streamer.store.rounds import END, Rounds
from streamer.stream.frontier import Frontier
from streamer.stream.kafka.messages import Partition
from streamer.stream.offsets import Offsets, time_name
from tests.support.posts import DAM, VOTE, mutating_stream, post, results
from tests.support.stores import contents, end_leases


class Turns:
    """Runs threads one at a time, and lets the test choose which goes on at each call to Redis."""

    def __init__(self, pick):
        self._pick, self._gates, self._back, self._failures = pick, {}, threading.Semaphore(0), []

    def govern(self, connection):
        run = connection.run

        def in_turn(commands):
            if gate := self._gates.get(threading.current_thread()):
                self._back.release()
                gate.acquire()
            return [None] if commands and commands[0][0] == "XREAD" else run(commands)

        connection.run = in_turn

    def run(self, jobs):
        for job in jobs:
            thread = threading.Thread(target=self._do, args=(job,), daemon=True)
            self._gates[thread] = threading.Semaphore(0)
            thread.start()
        while self._gates:
            thread = self._pick.choice(list(self._gates))
            for _ in range(self._pick.choice([1, 3, 20])):
                if thread in self._gates:
                    self._gates[thread].release()
                    self._back.acquire()
            assert not self._failures

    def _do(self, job):
        self._gates[threading.current_thread()].acquire()
        try:
            job()
        except BaseException as error:
            self._failures.append(error)
        del self._gates[threading.current_thread()]
        self._back.release()


@pytest.fixture
def small_caps():
    with (
        patch.multiple(candidates, EARLIEST_KEPT=1, LATEST_KEPT=1, FEWEST_CANDIDATES=2, _KEYS_PER_CANDIDATE=100),
        patch.multiple(rounds, POSTS_PER_ROUND=8, _POSTS_PER_PIECE=3),
    ):
        yield


@pytest.mark.on_server_and_cluster
@pytest.mark.usefixtures("small_caps")
@settings(max_examples=8)
@given(st.integers(0, 10**9))
def test_four_workers_give_the_events_of_a_file_though_every_cap_is_hit(new_store, seed):
    pick, namespace, events = random.Random(seed), uuid.uuid4().hex, []
    posts = mutating_stream(pick, 90)
    alone, workers = Tracer(new_store(shards=2)), [Tracer(new_store(namespace=namespace, shards=2)) for _ in range(4)]
    expected = alone.process(posts).copies
    assert alone.store.counts()["cap_key_holders"] and alone.store.counts()["cap_candidates"]
    shares = {Partition("posts", number): [] for number in range(4)}
    for one in posts:
        pick.choice(list(shares.values())).append(one)
    ends, turns = {partition: len(share) for partition, share in shares.items()}, Turns(pick)

    def work(tracer, partition):
        queue, frontier, read = Rounds(tracer.store), Frontier(), 0
        while read < ends[partition] or queue.oldest() is not None:
            if part := shares[partition][read : read + pick.choice([1, 4, 15])]:
                progress = {str(partition): read + len(part), time_name(partition): part[-1].time}
                queue.deposit(part, {str(partition): read}, progress)
                read += len(part)
            frontier.advance(ends, Offsets(tracer.store.offsets()), is_paused=True)
            if claimed := queue.claim(frontier.time):
                outcome = tracer.trace(tracer.batch(claimed.records), claimed.ticket)
                events.extend(outcome.copies + outcome.revisions)
                queue.finish(claimed)

    for tracer in workers:
        turns.govern(tracer.store.connection)
    turns.run([lambda pair=pair: work(*pair) for pair in zip(workers, shares, strict=True)])
    assert sorted(events, key=lambda event: int(event.post_id)) == expected
    assert results(workers[0]) == results(alone)


@pytest.mark.on_server_and_cluster
def test_records_that_would_leave_a_hole_in_the_offsets_are_refused(store):
    queue = Rounds(store)
    queue.deposit([post(1, DAM)], {"posts/0": 0}, {"posts/0": 1})
    with pytest.raises(StoreBehindError):
        queue.deposit([post(3, DAM, 3)], {"posts/0": 2}, {"posts/0": 3})
    assert (store.offsets(), queue.claim(END).records) == ({"posts/0": 1}, [post(1, DAM)])


def test_the_round_of_a_worker_that_died_goes_to_another_and_then_leaves_nothing(tracer):
    queue, records = Rounds(tracer.store), [post(1, DAM), post(2, DAM, 1), Delete("3")]
    deposit = queue.deposit(records, {}, {})
    assert queue.claim(END)
    assert queue.claim(END) is None
    end_leases(tracer.store.connection, tracer.store.keys)
    again = queue.claim(END)
    assert [event.post_id for event in tracer.trace(tracer.batch(again.records), again.ticket).copies] == ["2"]
    assert not queue.is_delivered(deposit)
    queue.finish(again)
    assert queue.is_delivered(deposit) and queue.newest() is None


def test_the_index_entries_of_a_batch_that_was_never_committed_go_with_the_next(tracer):
    with (
        patch.object(tracer.store, "transact", side_effect=StoreUnavailableError),
        pytest.raises(StoreUnavailableError),
    ):
        tracer.process([post(1, DAM)])
    assert any(name.endswith(b"window") for name in contents(tracer.store))
    tracer.process([Delete("2")])
    assert not any(name.endswith(b"window") or b"ticket" in name for name in contents(tracer.store, passing=True))


@settings(max_examples=20)
@given(st.integers(0, 10**9))
def test_a_batch_that_is_tried_again_beside_another_stays_in_the_index(new_store, seed):
    namespace, turns = uuid.uuid4().hex, Turns(random.Random(seed))
    failing, other = (Tracer(new_store(namespace=namespace)) for _ in range(2))
    with (
        patch.object(failing.store, "transact", side_effect=StoreUnavailableError),
        pytest.raises(StoreUnavailableError),
    ):
        failing.process([post(1, DAM)])
    for tracer in failing, other:
        turns.govern(tracer.store.connection)
    turns.run([lambda: other.process([post(2, VOTE, 1)]), lambda: failing.process([post(1, DAM)])])
    assert [match.source_id for match in other.search(f"{DAM} at once")] == ["1"]


def test_two_workers_that_each_delete_one_post_of_a_wording_leave_none(new_store):
    namespace, turns = uuid.uuid4().hex, Turns(random.Random(1))
    workers = [Tracer(new_store(namespace=namespace)) for _ in range(2)]
    workers[0].process([post(1, VOTE), post(2, VOTE, 1)])
    for tracer in workers:
        turns.govern(tracer.store.connection)
    turns.run([lambda: workers[0].process([Delete("1")]), lambda: workers[1].process([Delete("2")])])
    assert (workers[0].store.counts()["posts"], workers[0].search(VOTE)) == (0, [])


def test_a_copy_finds_a_source_that_an_earlier_batch_commits_while_its_own_holds_it_too(tracer):
    source, earlier, find = post(1, DAM), tracer.store.line.take(), tracer.watchlist.find

    def commit_earlier(*arguments):
        tracer.watchlist.find = find
        tracer.trace(tracer.batch([source]), earlier)
        return find(*arguments)

    tracer.watchlist.find = commit_earlier
    assert [event.post_id for event in tracer.process([source, post(2, f"{DAM} omg", 1)]).copies] == ["2"]
