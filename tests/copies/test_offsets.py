import pytest

from streamer.errors import StoreBehindError
from tests.support.posts import DAM, post


@pytest.mark.on_server_and_cluster
def test_a_batch_that_would_leave_a_hole_in_the_offsets_changes_nothing(tracer):
    tracer.process([post(1, DAM)], offsets={"posts/0": 1}, since={"posts/0": 0})
    with pytest.raises(StoreBehindError):
        tracer.process([post(3, DAM, 3)], offsets={"posts/0": 3}, since={"posts/0": 2})
    assert (tracer.store.offsets(), tracer.store.counts()["posts"]) == ({"posts/0": 1}, 1)

    outcome = tracer.process([post(2, DAM, 2)], offsets={"posts/0": 2}, since={"posts/0": 1})
    assert [event.post_id for event in outcome.copies] == ["2"]
