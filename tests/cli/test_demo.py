import os

from streamer.jobs.demo_stream import generated_posts
from tests.support.commands import streamer


def test_the_demo_shows_the_queue_a_group_and_a_disputed_rumour(tmp_path):
    shown = streamer("demo", "--out", tmp_path / "out", env=os.environ | {"COLUMNS": "200"}).stderr
    queue = shown.partition("The moderators' queue")[2].partition("To work at this queue")[0]
    assert "A topic emerged" in queue
    assert "4 posts seem to dispute it" in queue.partition("relief trucks")[2].splitlines()[1]
    assert "8 accounts pushed the same links and texts together" in queue.partition("valley_voice_")[2]


def test_the_demo_is_too_small_to_wait_for_the_compiler():
    assert sum(len(post.text) for post in generated_posts()) < 50_000
