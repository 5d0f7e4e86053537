"""Topics."""

from fastapi import HTTPException

from streamer.copies.tracer import Tracer
from streamer.topics import queries
from streamer.topics.live.storage import Order
from streamer.topics.settings import TopicSettings
from streamer.web.answers.topics import Topic, TopicPage, topic_detail
from streamer.web.routes.parameters import Limit, Offset, Since, Size, Until, as_time
from streamer.web.routing import Api


def add_topics(api: Api, tracer: Tracer, settings: TopicSettings) -> None:
    @api.answer("GET", "/api/topics")
    def list_topics(
        order: Order = "latest",
        live: bool | None = None,
        since: Since = None,
        until: Until = None,
        min_size: Size = 1,
        limit: Limit = 50,
        cursor: Offset = 0,
    ) -> TopicPage:
        """Topics whose life overlaps the times given, the most recently seen or the largest first."""
        found = queries.list_topics(
            tracer.store,
            order=order,
            live=live,
            since=as_time(since),
            until=as_time(until),
            min_size=min_size,
            offset=cursor,
            limit=limit + 1,
        )
        return TopicPage(found[:limit], str(cursor + limit) if len(found) > limit else None)

    @api.answer("GET", "/api/topics/{topic_id}")
    def get_topic(topic_id: str) -> Topic:
        """With its timeline, typical posts, sub-topics and cascades."""
        if found := topic_detail(tracer, topic_id, settings):
            return found
        raise HTTPException(404, "No topic has this id. Its posts may have expired or been deleted.")
