"""The report: the dashboard's page, with the answers that it would have asked a server for."""

from pathlib import Path
from typing import get_args

from msgspec import Raw, json

from streamer.copies.cascades.reading import Cascade, Selection
from streamer.copies.coordination import Edge, coordination_network
from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.topics.queries import list_topics
from streamer.web.answers.accounts import Network
from streamer.web.answers.cascades import CascadePage, PostPage, cascade_detail, cascade_page, post_page
from streamer.web.answers.overview import SHOWN, Span, overview
from streamer.web.answers.status import totals
from streamer.web.answers.topics import TopicPage, topic_detail
from streamer.web.page import embeddable, render_page

_MOST_BYTES = 9_500_000
_MOST_CASCADES = 200
_POSTS_PER_CASCADE = 20
_MOST_TOPICS = 30
_CASCADES_PER_TOPIC = 2
_MOST_EDGES = 400


class _Answers:
    """By the path that the page asks for. The most important come first, and what no longer fits is left out."""

    def __init__(self) -> None:
        self.held: dict[str, Raw] = {}
        self._room = _MOST_BYTES

    def add(self, path: str, answer: object) -> bool:
        encoded = embeddable(json.encode(answer))
        growth = len(encoded) - len(self.held.get(path, b""))
        if fits := growth <= self._room:
            self.held[path] = Raw(encoded)
            self._room -= growth
        return fits


def write_report(
    tracer: Tracer,
    path: Path,
    coordination_settings: CoordinationSettings | None = None,
    edges: list[Edge] | None = None,
) -> None:
    """One file that opens offline. Give `edges` if the coordination network has been worked out already."""
    answers, settings = _Answers(), coordination_settings or CoordinationSettings()
    answers.add("status", {"stream": "report", "totals": totals(tracer)})
    featured = _add_overviews(tracer, answers)
    edges = coordination_network(tracer.store, settings) if edges is None else edges
    _add_accounts(Network(tracer.store, settings, edges), answers)
    featured += _add_topics(tracer, answers)
    featured += cascade_page(tracer, "size", Selection(), _MOST_CASCADES).cascades
    _add_cascades(tracer, answers, list({one.cascade_id: one for one in featured}.values())[:_MOST_CASCADES])
    Path(path).write_bytes(render_page(json.encode(answers.held)).encode())


def _add_overviews(tracer: Tracer, answers: _Answers) -> list[Cascade]:
    overviews = {span: overview(tracer, span) for span in get_args(Span)}
    answers.add("overview", overviews)
    return [growing.cascade for one in overviews.values() for growing in one.growing]


def _add_accounts(network: Network, answers: _Answers) -> None:
    page = network.page(_MOST_EDGES, strongest=True)
    page.next = None
    answers.add("accounts", page)
    answers.add("accounts/edge", network.details((edge.source, edge.target) for edge in page.edges))


def _add_topics(tracer: Tracer, answers: _Answers) -> list[Cascade]:
    largest = list_topics(tracer.store, order="size", limit=_MOST_TOPICS)
    shown = {one.topic_id: one for one in [*largest, *list_topics(tracer.store, limit=SHOWN)]}
    answers.add("topics", TopicPage(list(shown.values()), None))
    details = [detail for topic_id in shown if (detail := topic_detail(tracer, topic_id))]
    for detail in details:
        del detail.cascades[_CASCADES_PER_TOPIC:]
        answers.add(f"topics/{detail.topic_id}", detail)
    return [cascade for detail in details for cascade in detail.cascades]


def _add_cascades(tracer: Tracer, answers: _Answers, cascades: list[Cascade]) -> None:
    """The list has its room first, and is then cut to the cascades that can be opened."""
    answers.add("cascades", CascadePage(cascades, None))
    for held, cascade in enumerate(cascades):
        path = f"cascades/{cascade.cascade_id}"
        posts = PostPage(post_page(tracer, cascade.cascade_id, Selection(), None, _POSTS_PER_CASCADE).posts, None)
        if not (answers.add(f"{path}/posts", posts) and answers.add(path, cascade_detail(tracer, cascade))):
            answers.add("cascades", CascadePage(cascades[:held], None))
            return
