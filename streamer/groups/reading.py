"""Groups as users read them. Names and texts come from the posts each time, so what is deleted never shows."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from streamer.groups.case import Case, shortened
from streamer.groups.evidence import Evidence
from streamer.groups.signals import SIGNALS, Signal
from streamer.groups.storage import GroupRow, Saved, row_of
from streamer.store.rows import PostRow
from streamer.store.store import Store
from streamer.times import SECOND, to_datetime

Order = Literal["accounts", "latest", "surprise"]


class Group(Struct):
    """Accounts that act together more than chance. That is no verdict on who or what they are."""

    group_id: str
    accounts: int
    authors: list[str]
    """The first few, or from Python all of them: those with most posts in its bursts first."""
    signals: list[Signal]
    """The commonest first."""
    observed: int
    """Co-actions: posts that did what another member had done, at most `within_seconds` before."""
    expected: float
    """The co-actions that as active accounts would have by chance."""
    surprise: float
    """Its median member's. 6 means a chance of at most one in a million."""
    within_seconds: int
    bursts: int
    posts: int
    first_at: datetime
    last_at: datetime
    example_ids: list[str]
    example_text: str


class Groups:
    """Those of the store's last refresh, or else those given."""

    def __init__(self, store: Store, found: Mapping[str, Evidence] | None = None) -> None:
        self._store, self._saved, self._found = store, Saved(store), found
        self._rows = None if found is None else {group_id: row_of(evidence) for group_id, evidence in found.items()}

    def rows(
        self, order: Order = "accounts", since: int | None = None, until: int | None = None
    ) -> dict[str, GroupRow]:
        """Of the groups whose active period overlaps since <= time < until."""
        rows = self._saved.rows() if self._rows is None else self._rows

        def rank(group_id: str) -> tuple[float, int, str]:
            row = rows[group_id]
            return (
                -{"accounts": row.accounts, "latest": row.last, "surprise": row.surprise}[order],
                -row.posts,
                group_id,
            )

        return {
            group_id: rows[group_id]
            for group_id in sorted(rows, key=rank)
            if (since is None or rows[group_id].last >= since) and (until is None or rows[group_id].first < until)
        }

    def described(self, rows: Mapping[str, GroupRow]) -> list[Group]:
        """Leaves out a group that deletions have left with fewer than two members."""
        view = self._store.view()
        posts = view.load_posts(key for row in rows.values() for key in (*row.member_posts, *row.example_posts))
        groups = []
        for group_id, row in rows.items():
            authors = [author for key in row.member_posts if key in posts and (author := posts[key].author)]
            if len(authors) < len(row.member_posts) and (case := self.case(group_id)):
                authors = case.authors()[: len(row.member_posts)]
            if len(authors) > 1:
                groups.append(_group(group_id, row, authors, [posts[key] for key in row.example_posts if key in posts]))
        return groups

    def listed(self) -> list[Group]:
        """The largest first, each with all of its accounts."""
        groups = self.described(self.rows())
        for group in groups:
            if case := self.case(group.group_id):
                group.authors = case.authors()
        return groups

    def find(self, group_id: str) -> Group | None:
        """Also by the id of a group that has since merged into it."""
        if self._rows is not None:
            row = self._rows.get(group_id)
        elif not (row := self._saved.row(group_id)) and (successor := self._saved.successor(group_id)):
            group_id, row = successor, self._saved.row(successor)
        return next(iter(self.described({group_id: row})), None) if row else None

    def id_of(self, author: str) -> str | None:
        """As of the last refresh."""
        return self._saved.id_of(author)

    def case(self, group_id: str) -> Case | None:
        evidence = self._saved.evidence(group_id) if self._found is None else self._found.get(group_id)
        return None if evidence is None else Case(self._store, evidence)


def _group(group_id: str, row: GroupRow, authors: list[str], examples: list[PostRow]) -> Group:
    counts = dict(zip(SIGNALS, row.by_signal, strict=False))
    return Group(
        group_id=group_id,
        accounts=row.accounts,
        authors=authors,
        signals=sorted((signal for signal in SIGNALS if counts[signal]), key=lambda signal: -counts[signal]),
        observed=row.posts - row.bursts,
        expected=row.expected,
        surprise=row.surprise,
        within_seconds=row.reach // SECOND,
        bursts=row.bursts,
        posts=row.posts,
        first_at=to_datetime(row.first),
        last_at=to_datetime(row.last),
        example_ids=[post.id for post in examples],
        example_text=shortened(examples[0].text) if examples else "",
    )
