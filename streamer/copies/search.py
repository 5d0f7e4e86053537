"""Looks texts up without storing them."""

import numpy as np
from msgspec.structs import replace

from streamer.copies.cascades.events import Claim, events_of, identical
from streamer.copies.cascades.lineage import cut_at_seams, follow
from streamer.copies.matching.matcher import Matcher, Query
from streamer.copies.matching.texts import TextReader
from streamer.events import CopyEvent
from streamer.store.keys import as_keys
from streamer.store.rows import PostRow, rank_key
from streamer.store.view import View


def look_up(view: View, matcher: Matcher, reader: TextReader, window: int, posts: list[PostRow]) -> list[CopyEvent]:
    """The events that these posts would get from what is stored."""
    if not posts:
        return []
    posts = sorted(posts, key=lambda post: post.rank)
    read = reader.read([post.text for post in posts])
    wordings, counts = as_keys(read.ids), read.word_counts()
    view.wordings.load(wordings)
    claims, unseen = [], []
    for position, post in enumerate(posts):
        if (row := view.wordings.get(wordings[position])) and row.first < post.rank:
            claims.append(Claim(post, identical(rank_key(row.first), row, window), True))
        elif counts[position]:
            unseen.append(position)
    if unseen:
        # Numbers stand in for wording ids, which could be in the index already.
        texts = np.array(unseen)
        query = Query(as_keys(texts), [posts[position].rank for position in unseen], texts, read)
        found = matcher.match(view, query, []).links
        for position, name in zip(unseen, query.wordings, strict=True):
            links = [
                replace(
                    link,
                    source=rank_key(row.first),
                    cascade=follow(view, link.source, link.source_start, link.source_end).cascade or b"",
                )
                for whole in found.get(name, ())
                if (row := view.wordings.get(whole.source))
                for link in cut_at_seams(whole, row)
            ]
            claims += [Claim(posts[position], links, False)] if links else []
    return events_of(view, claims, reader)
