"""What the sentence model found: echoes beside a post or a cascade, and posts like a text."""

from msgspec import Struct

from streamer.leads import echoes
from streamer.leads.echoes import Coverage
from streamer.leads.meaning.meaning import Meaning
from streamer.store.keys import digest
from streamer.store.rows import member_key
from streamer.store.store import Store
from streamer.web.answers.posts import Excerpt, excerpt

_POSTS_LOOKED_AT = 2000


class Echo(Struct):
    """A lead: `post` may reword or translate the earlier `source`. Each is the earliest of its wording."""

    post: Excerpt
    source: Excerpt
    similarity: float


class EchoPage(Struct):
    """The closest first. `coverage` is null where no model has read the store."""

    echoes: list[Echo]
    next: int | None
    total: int
    total_is_partial: bool
    """Only a large cascade's earliest posts are looked at."""
    coverage: Coverage | None


class Similar(Struct):
    post: Excerpt
    posts: int
    """How many have this wording."""
    similarity: float


class SimilarPosts(Struct):
    """The nearest first."""

    similar: list[Similar]
    coverage: Coverage | None


class MeaningStatus(Struct):
    searchable: bool
    """Whether this server has the model."""
    coverage: Coverage | None


def post_echoes(store: Store, post_id: str, offset: int, limit: int) -> EchoPage:
    return _page(store, [digest(post_id)], offset, limit)


def cascade_echoes(store: Store, cascade: bytes, offset: int, limit: int) -> EchoPage:
    members = store.view().cascade_posts.members([cascade], _POSTS_LOOKED_AT)[cascade]
    return _page(store, list(map(member_key, members)), offset, limit)


def similar_posts(meaning: Meaning, text: str, limit: int) -> SimilarPosts:
    similar = [Similar(excerpt(post), posts, similarity) for post, posts, similarity in meaning.similar(text, limit)]
    return SimilarPosts(similar, echoes.coverage(meaning.tracer.store))


def _page(store: Store, posts: list[bytes], offset: int, limit: int) -> EchoPage:
    if not (coverage := echoes.coverage(store)):
        return EchoPage([], None, 0, False, None)
    found, end = (
        echoes.echoes_of(store, (post.wording for post in store.view().load_posts(posts).values())),
        offset + limit,
    )
    shown = [Echo(excerpt(post), excerpt(source), similarity) for post, source, similarity in found[offset:end]]
    return EchoPage(shown, end if end < len(found) else None, len(found), len(posts) == _POSTS_LOOKED_AT, coverage)
