"""Echoes, and search by meaning."""

from fastapi import HTTPException
from msgspec import Struct

from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.leads.echoes import coverage
from streamer.leads.meaning.meaning import Meaning
from streamer.web.answers import echoes
from streamer.web.answers.echoes import EchoPage, MeaningStatus, SimilarPosts
from streamer.web.routes.parameters import Limit, Offset, TextBody
from streamer.web.routing import Api, decoded


class Text(Struct):
    text: str


def add_echoes(api: Api, tracer: Tracer, meaning: Meaning | None) -> None:
    @api.answer("GET", "/api/meaning")
    def get_meaning() -> MeaningStatus:
        """Which sentence model has read the store, and how much of it."""
        return MeaningStatus(meaning is not None, coverage(tracer.store))

    @api.answer("GET", "/api/echoes/posts/{post_id:path}")
    def list_post_echoes(post_id: str, limit: Limit = 50, cursor: Offset = 0) -> EchoPage:
        """Earlier posts that this one may reword or translate, and later ones that may do so with it."""
        return echoes.post_echoes(tracer.store, post_id, cursor, limit)

    @api.answer("GET", "/api/echoes/cascades/{cascade_id}")
    def list_cascade_echoes(cascade_id: str, limit: Limit = 50, cursor: Offset = 0) -> EchoPage:
        """The same for the posts of a cascade."""
        if not (cascade := Cascades(tracer).find(cascade_id)):
            raise HTTPException(404, "No cascade has this id. Its posts may have expired or been deleted.")
        return echoes.cascade_echoes(tracer.store, bytes.fromhex(cascade.cascade_id), cursor, limit)

    @api.answer("POST", "/api/search/meaning", body=Text)
    def search_by_meaning(body: TextBody, limit: Limit = 20) -> SimilarPosts:
        """Posts that say much the same as a text, in any words or language. Nothing is stored."""
        if not meaning:
            raise HTTPException(409, "This server has no sentence model. Start it with --meaning.")
        return echoes.similar_posts(meaning, decoded(body, Text).text, limit)
