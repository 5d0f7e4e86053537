from itertools import count

from streamer.records import DeleteAuthor
from streamer.study.cache import StudyCache
from streamer.study.posts import read_posts
from tests.support.posts import CURE, DAM, VOTE, post
from tests.support.redis_servers import wait_until


def test_only_a_large_store_is_answered_for_before_its_latest_changes_are_read(tracer, monkeypatch):
    monkeypatch.setattr("streamer.study.cache._MOST_POSTS_WAITED_FOR", 1)
    monkeypatch.setattr("streamer.study.cache._LONGEST_REST_SECONDS", 0)
    studies, seen = StudyCache(tracer), []
    for number, text in enumerate([DAM, CURE, VOTE]):
        tracer.process([post(number, text)])
        seen.append((len(studies.get().posts), studies.catching_up))
    assert seen == [(1, False), (2, False), (2, True)]
    wait_until(lambda: len(studies.get().posts) == 3 and not studies.catching_up)


def test_a_large_store_is_not_answered_for_as_it_was_before_a_deletion(tracer, monkeypatch):
    monkeypatch.setattr("streamer.study.cache._MOST_POSTS_WAITED_FOR", 1)
    studies = StudyCache(tracer)
    tracer.process([post(1, DAM, author="ana"), post(2, CURE, author="bo"), post(3, VOTE, author="bo")])
    assert len(studies.get().posts) == 3
    tracer.process([DeleteAuthor("bo")])
    assert (len(studies.get().posts), studies.catching_up) == (1, False)


def test_a_store_that_outruns_its_readings_is_still_read_again_once_an_account_is_deleted(tracer, monkeypatch):
    def read_while_written(*arguments):
        posts = read_posts(*arguments)
        tracer.process([post(f"more{next(numbers)}", DAM, author="ana")])
        return posts

    monkeypatch.setattr("streamer.study.cache._NOT_WORTH_SPARING_SECONDS", 0)
    monkeypatch.setattr("streamer.study.cache._REST_PER_SECOND_OF_WORK", 10**6)
    monkeypatch.setattr("streamer.study.cache.read_posts", read_while_written)
    studies, numbers = StudyCache(tracer), count()
    tracer.process([post(number, CURE, author="bo") for number in range(50)])
    wait_until(lambda: studies.get() and studies.catching_up)
    tracer.process([DeleteAuthor("nobody")])
    assert len(studies.get().posts) > 50 and studies.catching_up
    tracer.process([DeleteAuthor("bo")])
    assert len(studies.get().posts) < 50
