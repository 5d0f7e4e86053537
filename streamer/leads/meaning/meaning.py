"""The sentence model at work on one store: embed wordings, link their echoes, and find the claims that they make."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from streamer.copies.tracer import Tracer
from streamer.copies.watchlist.hits import Hit
from streamer.errors import UsageError
from streamer.leads.meaning.claims import MeantClaims
from streamer.leads.meaning.linking import Linker
from streamer.leads.meaning.neighbours import Neighbours
from streamer.leads.meaning.vectors import ModelName, VectorStore
from streamer.leads.settings import MeaningSettings
from streamer.records import MAX_TEXT_CHARACTERS
from streamer.store.rows import PostRow, WordingRow, rank_key
from streamer.store.tables import in_parts
from streamer.store.view import Transaction

WORDINGS_PER_STEP = 256
_POSTS_PER_STEP = 2000
_LEAST_FOR_SEARCH = 0.55
_NEIGHBOURS_FOR_SEARCH = 200

Report = Callable[[str, int, int | None], None]


class Similar(NamedTuple):
    post: PostRow
    """The earliest of its wording."""
    posts: int
    similarity: float


def open_meaning(tracer: Tracer, settings: MeaningSettings | None) -> "Meaning | None":
    return Meaning(tracer, settings.meaning_model) if settings and settings.meaning else None


class Meaning:
    """`similar` may be called from any thread, and the rest from one."""

    def __init__(self, tracer: Tracer, model_name: str) -> None:
        try:
            from streamer.leads.meaning.model import SentenceModel
        except ImportError as error:
            raise UsageError(
                f'--meaning needs the meaning extra ({error.name} is missing): run pip install ".[meaning]" in'
                " Streamer's folder"
            ) from None
        self.tracer = tracer
        self._store = store = tracer.store
        self._model = model = SentenceModel(model_name)
        self._vectors = VectorStore(store, ModelName(model.name, model.fingerprint))
        self._neighbours = Neighbours(store, self._vectors, model.dimensions)
        self.linker = Linker(store, self._vectors, self._neighbours)
        self.claims = MeantClaims(store, tracer.watchlist, model, self._vectors)

    def complete(self, report: Report = lambda stage, done, total: None) -> None:
        """Goes through every stored post, on all cores. All are embedded first, so each is linked knowing the rest."""
        threads = os.cpu_count() or 1
        for done, total in self.claims.catch_up(threads):
            report("Embedding the watchlist", done, total)
        firsts = {wording: row.first for posts in self.stored_posts() for wording, row in self.lacking(posts).items()}
        wordings, began = sorted(firsts, key=firsts.__getitem__), time.monotonic()
        for start in range(0, len(wordings), WORDINGS_PER_STEP):
            left = f", {_roughly((time.monotonic() - began) * (len(wordings) / start - 1))} left" if start else ""
            report(f"Embedding {len(wordings):,} wordings{left}", start, len(wordings))
            self.embed(wordings[start : start + WORDINGS_PER_STEP], threads)
        done, total = 0, self.linker.waiting()
        for linked in self.linker.steps():
            report("Finding echoes", done := done + linked, total)
        done, total = 0, self._store.counts().get("posts", 0)
        for posts in self.stored_posts() if self.tracer.watchlist.by_id() else ():
            self.find_claims(posts)
            report("Finding claims", done := done + len(posts), total)

    def stored_posts(self, size: int = _POSTS_PER_STEP) -> Iterator[dict[bytes, PostRow]]:
        posts = self._store.view().all_posts()
        while part := dict(islice(posts, size)):
            yield part

    def lacking(self, posts: Mapping[bytes, PostRow]) -> dict[bytes, WordingRow]:
        """Their wordings that have no vector, but for those too slight to trace."""
        view, wordings = self._store.view(), dict.fromkeys(post.wording for post in posts.values())
        embedded = self._vectors.read(wordings)
        view.wordings.load(lacking := [wording for wording in wordings if wording not in embedded])
        return {wording: row for wording in lacking if (row := view.wordings.get(wording)) and row.words}

    def embed(self, wordings: list[bytes], threads: int = 1) -> dict[bytes, PostRow]:
        """Returns their earliest posts."""
        view = self._store.view()
        view.wordings.load(wordings)
        firsts = view.load_posts(rank_key(row.first) for row in map(view.wordings.get, wordings) if row)
        for posts in in_parts(list(firsts.values()), WORDINGS_PER_STEP):
            vectors = self._model.embed([post.text for post in posts], threads)
            self._vectors.add([post.wording for post in posts], vectors, [post.time for post in posts])
        return firsts

    def find_claims(self, posts: Mapping[bytes, PostRow], *, announce: bool = False) -> None:
        def raise_events(transaction: Transaction, hits: list[tuple[PostRow, Hit]]) -> None:
            transaction.events += self.tracer.watchlist.events(transaction, hits)

        self.tracer.watchlist.look_back.keep(self.claims.sightings(posts), raise_events if announce else None)

    def similar(self, text: str, limit: int = 20) -> list[Similar]:
        """The stored wordings that are nearest in meaning, the nearest first."""
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UsageError(f"a text takes up to {MAX_TEXT_CHARACTERS:,} characters")
        if not len(self.tracer.watchlist.reader.words([text]).rows):
            return []
        view, vectors = self._store.view(), self._model.embed([text])
        (nearest,) = self._neighbours.nearest(vectors, max(_NEIGHBOURS_FOR_SEARCH, 2 * limit), _LEAST_FOR_SEARCH)
        close = [one for one in nearest if one.similarity >= _LEAST_FOR_SEARCH][:limit]
        view.wordings.load(one.wording for one in close)
        rows = [(row, one.similarity) for one in close if (row := view.wordings.get(one.wording))]
        posts = view.load_posts(rank_key(row.first) for row, _ in rows)
        return [
            Similar(post, row.posts, round(min(similarity, 1.0), 2))
            for row, similarity in rows
            if (post := posts.get(rank_key(row.first)))
        ]


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return f"about {seconds:.0f} s"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"
