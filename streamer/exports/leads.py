"""The tables of leads: the watchlist's hits, and echoes."""

from collections.abc import Iterator
from pathlib import Path

from streamer.batching import batched
from streamer.copies.tracer import Tracer
from streamer.copies.watchlist.evidence import shared_words
from streamer.exports.tables import BATCH_ROWS, COUNT, NUMBER, TEXT, TIME, Row, write_table
from streamer.leads.echoes import all_echoes
from streamer.store.store import Store

WATCHLIST = {
    "post_id": TEXT,
    "author": TEXT,
    "created_at": TIME,
    "text": TEXT,
    "watch_id": TEXT,
    "label": TEXT,
    "kind": TEXT,
    "score": NUMBER,
    "basis": TEXT,
    "passage": TEXT,
    "start": COUNT,
    "end": COUNT,
    "words": TEXT,
    "repost_of": TEXT,
    "url": TEXT,
    "watch_text": TEXT,
    "watch_url": TEXT,
}
ECHOES = {
    "post_id": TEXT,
    "source_id": TEXT,
    "similarity": NUMBER,
    "author": TEXT,
    "source_author": TEXT,
    "created_at": TIME,
    "source_created_at": TIME,
    "text": TEXT,
    "source_text": TEXT,
}


def write_leads(folder: Path, tracer: Tracer, *, since: int | None = None, until: int | None = None) -> None:
    write_table(folder / "watchlist", WATCHLIST, _hit_rows(tracer, since, until))
    write_table(folder / "echoes", ECHOES, _echo_rows(tracer.store, since, until))


def _hit_rows(tracer: Tracer, since: int | None, until: int | None) -> Iterator[Row]:
    entries = tracer.watchlist.by_id()
    hits = (one for one in tracer.watchlist.hits.listed(None, since, until) if one.hit.watch_id in entries)
    for part in batched(hits, BATCH_ROWS):
        pairs = [(post.text[hit.start : hit.end], entries[hit.watch_id].text) for _, post, hit in part]
        for (_, post, hit), (passage, _), spans in zip(part, pairs, shared_words(pairs), strict=True):
            entry, words = entries[hit.watch_id], " ".join(passage[start:end] for start, end in spans)
            yield (
                *(post.id, post.author, post.moment, post.text),
                *(entry.watch_id, entry.label, hit.kind, hit.score, hit.basis.name.lower()),
                *(passage, hit.start, hit.end, words),
                *(post.repost_of, post.url, entry.text, entry.url),
            )


def _echo_rows(store: Store, since: int | None, until: int | None) -> Iterator[Row]:
    echoes = [
        echo
        for echo in all_echoes(store)
        if (since is None or since <= echo.post.time) and (until is None or echo.post.time < until)
    ]
    echoes.sort(key=lambda echo: (echo.post.rank, -echo.similarity, echo.source.rank))
    for post, source, similarity in echoes:
        yield (
            *(post.id, source.id, similarity, post.author, source.author),
            *(post.moment, source.moment, post.text, source.text),
        )
