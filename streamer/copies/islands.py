"""The part of a batch that touches nothing stored, which is therefore linked and counted before the lock is taken.

An island is a set of new wordings that copy only each other. Most have one wording, and one post.
"""

from collections import defaultdict

from msgspec.structs import replace

from streamer.copies.change import Change
from streamer.copies.matching.matcher import Findings
from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.admission import Admission
from streamer.copies.posts.batch import Batch
from streamer.events import CascadeEvent
from streamer.store.journal import State, in_steps
from streamer.store.keys import digest
from streamer.store.store import StartOver, Store
from streamer.store.view import Transaction

FEWEST_POSTS = 200  # fewer would not repay a second set of writes


class Islands:
    def __init__(
        self, store: Store, reader: TextReader, state: State, admission: Admission, findings: Findings
    ) -> None:
        """It changes the admission's rows, so that holds only together with this."""
        newcomers, mainland = admission.newcomers, _mainland(admission, findings)
        self._admission, self._rest = admission, newcomers.of(mainland)
        self._findings = left = findings.of(mainland)
        left.followers, left.added, left.caps = findings.followers, findings.added, findings.caps
        self._posts = {key: post for key, post in newcomers.posts.items() if post.wording not in mainland}

        self._blank = blank = store.blank_transaction(replace(state, timed=admission.timed))
        linked = (findings.links.keys() | findings.source_ranks.keys() | newcomers.repeated()) - mainland
        change = Change(store, blank, reader, [])
        change.placement.place_new(newcomers.of(linked))
        change.link(findings.of(linked))
        self._events, self._minutes, self._copied = change.count(), change.minutes, change.placement.linked_posts()
        rows = newcomers.founded.items()
        blank.wordings.put_all({key: row for key, row in rows if key not in linked and key not in mainland})
        self._steps = in_steps(blank.writes())

    def are_apart(self, transaction: Transaction) -> bool:
        """Whether the store still has none of their wordings and cascades."""
        blank = self._blank
        return not (transaction.wordings.found(blank.wordings.rows) or transaction.cascades.found(blank.cascades.rows))

    def bring(self, change: Change, batch: Batch) -> list[CascadeEvent]:
        """Under the lock: brings the rest of the batch, and adds the islands' work to that."""
        transaction, blank = change.transaction, self._blank
        transaction.posts.rows |= self._posts
        events = change.bring(batch, self._admission, self._rest, self._findings)
        for theirs, ours in (transaction.wordings, blank.wordings), (transaction.cascades, blank.cascades):
            if not ours.rows.keys().isdisjoint(theirs.changed):
                raise StartOver  # without islands: a repost that has lost its original may turn out to have any wording
        transaction.wordings.rows |= blank.wordings.rows
        transaction.cascades.rows |= blank.cascades.rows
        transaction.prepared += self._steps
        transaction.copied += self._copied
        for series, minutes in self._minutes.items():
            change.minutes[series].update(minutes)
        return self._events + events


def _mainland(admission: Admission, findings: Findings) -> set[bytes]:
    """The wordings that others have brought or that an unsettled post may reach, and all that are linked with them."""
    posts, founded, unsettled = admission.newcomers.posts, admission.newcomers.founded, admission.unsettled.values()
    reached = {wording for wording in founded.keys() - findings.ranks.keys() if founded[wording].words}
    reached |= findings.source_ranks.keys() - founded.keys()
    reached.update(post.wording for post in unsettled)
    reposted = [digest(post.repost_of) for post in unsettled if post.repost_of is not None]
    reached.update(posts[key].wording for key in (*reposted, *admission.known.awaited) if key in posts)

    neighbours = defaultdict(list)
    for wording, links in findings.links.items():
        for link in links:
            neighbours[wording].append(link.source)
            neighbours[link.source].append(wording)
    edge = reached & neighbours.keys()
    while edge := {other for wording in edge for other in neighbours[wording]} - reached:
        reached |= edge
    return reached
