"""Topics."""

from fastapi import HTTPException

from streamer.copies.tracer import Tracer
from streamer.review.silenced import silenced
from streamer.study.cache import StudyCache
from streamer.topics import queries
from streamer.topics.live.storage import Order
from streamer.topics.settings import TopicSettings
from streamer.web.answers import topics as answers
from streamer.web.answers.topics import MemberPage, Topic, TopicCascades, TopicPage
from streamer.web.routes.parameters import Limit, Offset, Since, Size, Until, as_time
from streamer.web.routing import Api


def add_topics(api: Api, tracer: Tracer, studies: StudyCache, settings: TopicSettings) -> None:
    def history(topic_id: str) -> queries.TopicHistory:
        if found := queries.topic_history(tracer.store, topic_id):
            return found
        raise HTTPException(404, "No topic has this id. Its posts may have expired or been deleted.")

    @api.answer("GET", "/api/topics")
    def list_topics(
        order: Order = "latest",
        live: bool | None = None,
        since: Since = None,
        until: Until = None,
        min_size: Size = 1,
        with_muted: bool = False,
        limit: Limit = 50,
        cursor: Offset = 0,
    ) -> TopicPage:
        """Topics whose life overlaps the times given: those with the latest posts, or the largest, first."""
        store, start, end = tracer.store, as_time(since), as_time(until)
        muted = frozenset[str]() if with_muted else silenced(store).topics
        found = queries.list_topics(
            store,
            order=order,
            live=live,
            since=start,
            until=end,
            min_size=min_size,
            without=muted,
            offset=cursor,
            limit=limit + 1,
        )
        total = queries.count_topics(store, queries.Selection(live, start, end, min_size, muted))
        return TopicPage(found[:limit], str(cursor + limit) if len(found) > limit else None, total)

    @api.answer("GET", "/api/topics/{topic_id}")
    def get_topic(topic_id: str) -> Topic:
        """With its first post, early accounts, timeline, typical posts, sub-topics and largest cascades."""
        return answers.topic_detail(tracer, history(topic_id), studies.get, settings)

    @api.answer("GET", "/api/topics/{topic_id}/posts")
    def list_topic_posts(topic_id: str, limit: Limit = 50, cursor: Offset = 0) -> MemberPage:
        """In time order, each with its score."""
        return answers.member_page(tracer.store.view(), history(topic_id).members, cursor, limit)

    @api.answer("GET", "/api/topics/{topic_id}/cascades")
    def list_topic_cascades(topic_id: str, limit: Limit = 50, cursor: Offset = 0) -> TopicCascades:
        """Those with most of the topic's posts first."""
        return answers.cascade_page(tracer, history(topic_id).members, cursor, limit, studies.get)
