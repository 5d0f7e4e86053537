import time

from streamer.store.lease import Lease


def rivals(store, seconds):
    return [Lease(store.connection, store.keys.lease("duty"), seconds) for _ in range(2)]


def test_a_kept_lease_outlasts_its_term_and_is_then_free(store):
    holder, rival = rivals(store, 1)
    assert holder.take()
    with holder.kept():
        time.sleep(1.3)
        assert not rival.take()
    assert rival.take()


def test_a_holder_whose_lease_ran_out_cannot_release_its_successors(store):
    late, _ = rivals(store, 0.01)
    successor, _ = rivals(store, 60)
    assert late.take()
    time.sleep(0.05)
    assert successor.take()
    late.release()
    assert not late.take()
