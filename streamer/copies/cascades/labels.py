"""Gives each link its cascade, and keeps cascades' ids as their origins come and go."""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from streamer.copies.cascades.lineage import (
    anchor,
    cut_at_seams,
    follow,
    is_live,
    link_over,
    rejoined,
    root_at,
    whole_passages,
)
from streamer.copies.posts.placement import Placement
from streamer.store.backlog import Chore, Task
from streamer.store.keys import digest_bytes
from streamer.store.rows import DISPUTING, KEEPS_DENIAL, LEADERLESS, SOURCE_DISPUTES, Link, Root, WordingRow


class Labels:
    """Works from the earliest wording to the latest, so that a source is settled before its copies."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._transaction = placement.transaction
        self._wordings = placement.transaction.wordings
        self._changed: list[bytes] = []
        """Wordings whose children have yet to hear of it."""
        self._abandoned: dict[bytes, tuple[bytes, Link] | None] = {}
        """Cascades that links have left: where the earliest stood, or None if one has found another cascade."""
        self.rooted: dict[bytes, bytes] = {}
        """Cascades that have a new root, and its wording."""

    def settle(
        self, found: Mapping[bytes, tuple[Link, ...]], lost: Mapping[bytes, Collection[bytes]], tasks: list[Task]
    ) -> None:
        """Gives these wordings the links that were `found`, drops those to `lost` sources, and follows what changes."""
        transaction = self._transaction
        self._bury()
        due = [*found, *self._newly_repeated()]
        while due or tasks or self._changed:
            for wording in self._earliest_first(due):
                self._relink(wording, found.get(wording), lost.get(wording, ()))
            tasks = [*tasks, *(Task(Chore.LABEL_CHILDREN, wording) for wording in self._changed)]
            pages = transaction.backlog.pages(tasks, transaction.wording_children) if tasks else {}
            due = [child for page in pages.values() for child in page]
            found, lost, tasks, self._changed = {}, {}, [], []
        self._keep_lone_ids()

    def _newly_repeated(self) -> list[bytes]:
        """Those that have several posts and no cascade for them."""
        rows = self._wordings.rows
        return [wording for wording in self._placement.before if (row := rows[wording]) and _needs_root(row)]

    def _bury(self) -> None:
        for wording, old in self._placement.before.items():
            if old and self._wordings.rows[wording] is None:
                for parent in _parents(old.links):
                    self._transaction.wording_children.remove(parent, wording)

    def _earliest_first(self, wordings: list[bytes]) -> list[bytes]:
        self._wordings.load(wordings)
        rows = {wording: row for wording in wordings if (row := self._wordings.rows[wording])}
        self._wordings.load(parent for row in rows.values() if row.links for parent in _parents(row.links))
        return sorted(rows, key=lambda wording: rows[wording].first)

    def _relink(self, wording: bytes, found: tuple[Link, ...] | None, lost: Collection[bytes]) -> None:
        row, children = self._wordings[wording], self._transaction.wording_children
        old = row.links
        links = self._labelled(row, rejoined(old) if found is None else found)
        if old:
            links = self._with_expired(row, links, lost)
        if links != old:
            self._placement.change(wording).links = links
            for parent in _parents(old) if old else ():
                children.remove(parent, wording)
            for parent in _parents(links):
                if self._wordings.get(parent):
                    children.add(parent, wording)
            if old or wording not in self._placement.created:
                self._changed.append(wording)
                self._note_abandoned(wording, row, old)
            if row.roots:
                self._give_up_roots(wording, row)
        if _needs_root(row):
            self._found(wording, 0, row.words, old)

    def _labelled(self, row: WordingRow, passages: Iterable[Link]) -> tuple[Link, ...]:
        links = []
        for whole in passages:
            if not is_live(source := self._wordings.get(whole.source), row):
                continue
            for link in cut_at_seams(whole, source):
                trail = follow(self._transaction, link.source, link.source_start, link.source_end)
                cascade = trail.cascade or self._found(
                    trail.wording, trail.start, trail.end, [old for old in row.links if _overlap(old, link)]
                )
                marks = _inherited(link, source) if link.marks else 0
                links.append(replace(link, marks=marks, cascade=cascade, via=trail.via))
        return tuple(links)

    def _with_expired(self, row: WordingRow, links: tuple[Link, ...], lost: Collection[bytes]) -> tuple[Link, ...]:
        """A source that expired was still copied."""
        expired = [
            old
            for old in row.links
            if old.source not in lost
            and not is_live(self._wordings.get(old.source), row)
            and not any(_overlap(old, link) for link in links)
        ]
        return tuple(sorted([*links, *expired], key=lambda link: link.start))

    def _found(self, wording: bytes, start: int, end: int, former: Iterable[Link] = ()) -> bytes:
        """Starts a cascade, or takes up that of a `former` link if its origin has gone."""
        row = self._wordings[wording]
        cascade = next((link.cascade for link in former if not self._root_wording(link.cascade)), None)
        if cascade is None:
            # From the data alone, so that a run can be repeated.
            key = digest_bytes(b"%b%b %d %d" % (wording, row.first, anchor(start, end, row.words), row.roots_given_up))
            cascade = bytes([0xA0 + key[0] % 0x60]) + key[1:]  # a letter first, so no spreadsheet sees a number
        self.plant(wording, Root(start, end, cascade))
        return cascade

    def plant(self, wording: bytes, root: Root) -> None:
        self._placement.change(wording).roots += (root,)
        self.rooted[root.cascade] = wording

    def _root_wording(self, cascade: bytes) -> bytes | None:
        stored = None if cascade in self.rooted else self._transaction.cascade(cascade)
        wording = stored.root if stored else self.rooted.get(cascade)
        row = self._wordings.get(wording) if wording else None
        return wording if row and any(root.cascade == cascade for root in row.roots) else None

    def _note_abandoned(self, wording: bytes, row: WordingRow, old: tuple[Link, ...]) -> None:
        for link in old:
            if link_over(row, link.start, link.end) or root_at(row, link.start, link.end):
                self._abandoned[link.cascade] = None
            else:
                self._abandoned.setdefault(link.cascade, (wording, link))

    def _keep_lone_ids(self) -> None:
        """The id of a cascade whose origin was deleted still leads to its one remaining post."""
        for cascade, place in self._abandoned.items():
            if place and not self._root_wording(cascade):
                wording, link = place
                if not root_at(self._wordings[wording], link.start, link.end):
                    self._found(wording, link.start, link.end, [link])

    def _give_up_roots(self, wording: bytes, row: WordingRow) -> None:
        """A passage that turns out to be older joins that cascade. The larger keeps its id, so fewer posts move."""
        for root in [root for root in row.roots if link_over(row, root.start, root.end)]:
            row.roots = tuple(other for other in row.roots if other is not root)
            row.roots_given_up += 1
            trail = follow(self._transaction, wording, root.start, root.end)
            older = trail.cascade or self._found(trail.wording, trail.start, trail.end)
            if self._size(root.cascade) > self._size(older) and (holder := self._root_wording(older)):
                self.rename(holder, older, root.cascade)
            self._changed.append(wording)

    def rename(self, wording: bytes, old: bytes, new: bytes) -> None:
        row = self._placement.change(wording)
        row.roots = tuple(Root(root.start, root.end, new) if root.cascade == old else root for root in row.roots)
        row.roots_given_up += 1
        self.rooted[new] = wording
        self._changed.append(wording)

    def _size(self, cascade: bytes) -> int:
        row = self._transaction.cascade(cascade)
        return row.posts if row else 0


def _needs_root(row: WordingRow) -> bool:
    return row.posts > 1 and row.first != LEADERLESS and not whole_passages(row)


def _inherited(link: Link, source: WordingRow) -> int:
    """A link's marks. One that keeps the denial of a source that disputes disputes too."""
    theirs = link_over(source, link.source_start, link.source_end) if link.marks & KEEPS_DENIAL else None
    return link.marks & ~SOURCE_DISPUTES | (SOURCE_DISPUTES if theirs and theirs.marks & DISPUTING else 0)


def _overlap(one: Link, other: Link) -> bool:
    return one.start < other.end and other.start < one.end


def _parents(links: tuple[Link, ...]) -> list[bytes]:
    return [parent for link in links for parent in (link.source, *link.via)]
