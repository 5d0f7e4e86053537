"""The part of a batch that touches nothing stored, which is therefore linked and counted before the lock is taken.

An island is a set of new wordings that copy only each other. Most have one wording, and one post.
"""

from collections import defaultdict

from msgspec.structs import replace

from streamer.copies.change import Change
from streamer.copies.matching.matcher import Findings
from streamer.copies.matching.texts import TextReader
from streamer.copies.posts.admission import Admission
from streamer.copies.posts.arrivals import Newcomers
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
        newcomers, mainland = admission.newcomers, _mainland(admission, findings)
        left = findings.of(mainland)
        left.followers, left.added, left.caps = findings.followers, findings.added, findings.caps
        self._rest = newcomers.of(mainland), left
        self._posts = {key: post for key, post in newcomers.posts.items() if post.wording not in mainland}
        self._transaction = transaction = store.blank_transaction(replace(state, timed=admission.timed))

        linked = (findings.links.keys() | findings.source_ranks.keys() | newcomers.repeated()) - mainland
        self._change = change = Change(store, transaction, reader, [])
        change.placement.place_new(newcomers.of(linked))
        change.link(findings.of(linked))
        self.events: list[CascadeEvent] = change.count()
        self._copied = change.placement.linked_posts()
        rows = newcomers.founded.items()
        transaction.wordings.put_all({key: row for key, row in rows if key not in linked and key not in mainland})
        self._steps = in_steps(transaction.writes())

    def are_apart(self, transaction: Transaction) -> bool:
        """Whether the store still has none of their wordings and cascades. Their posts are the admission's concern."""
        own = self._transaction
        return not transaction.wordings.found(own.wordings.rows) and not transaction.cascades.found(own.cascades.rows)

    def join(self, change: Change) -> tuple[Newcomers, Findings]:
        """From here on, it is as if the commit before had brought them. Gives the rest of the batch."""
        transaction, own = change.transaction, self._transaction
        transaction.prepared += self._steps
        transaction.wordings.rows |= own.wordings.rows
        transaction.cascades.rows |= own.cascades.rows
        transaction.posts.rows |= self._posts
        for series, minutes in self._change.minutes.items():
            change.minutes[series].update(minutes)
        transaction.copied += self._copied
        return self._rest

    def check_untouched(self, transaction: Transaction) -> None:
        """Their groups are not stored yet, so a change to them has read too little. The next try goes without them."""
        own = self._transaction
        for theirs, ours in (transaction.wordings, own.wordings), (transaction.cascades, own.cascades):
            if not ours.rows.keys().isdisjoint(theirs.changed):
                raise StartOver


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
