"""A job's batches give the same events in any lane."""

import random

import pytest

import streamer
from streamer.jobs import files, lanes, tracing
from streamer.store.line import Ticket
from tests.support.posts import mutating_stream
from tests.support.stores import end_leases


@pytest.fixture
def in_processes(monkeypatch):
    """Every batch goes to another process."""
    for module in files, tracing:
        monkeypatch.setattr(module, "BYTES_WORTH_PROCESSES", 0)
    monkeypatch.setattr(tracing, "_BATCH_POSTS", 25)
    monkeypatch.setattr(lanes.os, "cpu_count", lambda: 3)
    opened = lanes.Lanes.open

    def open_without_own_lane(self, tracer):
        opened(self, tracer)
        self._idle.get()

    monkeypatch.setattr(lanes.Lanes, "open", open_without_own_lane)


def test_other_processes_give_the_events_of_one_batch(request):
    posts = mutating_stream(random.Random(2), 300)
    alone = list(streamer.find_copies(posts))
    request.getfixturevalue("in_processes")
    assert list(streamer.find_copies(posts)) == alone


def test_a_job_that_has_slept_through_its_lease_goes_on(monkeypatch):
    posts = mutating_stream(random.Random(2), 60)
    expected, turn, sleeps = list(streamer.find_copies(posts)), Ticket.turn_to_commit, [True]

    def after_a_sleep(ticket):
        if sleeps and sleeps.pop():
            end_leases(ticket._connection, ticket._keys)
            with ticket._line.take() as later:
                later.pass_index()
        return turn(ticket)

    monkeypatch.setattr(Ticket, "turn_to_commit", after_a_sleep)
    assert list(streamer.find_copies(posts)) == expected and not sleeps


def test_a_process_that_dies_ends_the_job_with_its_cause(in_processes, monkeypatch):
    connect = lanes._Process.connect

    def connect_and_die(process, store):
        connect(process, store)
        process._child.kill()

    monkeypatch.setattr(lanes._Process, "connect", connect_and_die)
    with pytest.raises(streamer.StreamerError, match="has died"):
        streamer.find_copies(mutating_stream(random.Random(2), 30))
