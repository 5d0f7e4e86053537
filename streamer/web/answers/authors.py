"""Accounts: what each began, whom it copied, and who copied it."""

from datetime import datetime
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from streamer.arrays import NONE, Flags
from streamer.compiled import Ints
from streamer.copies.tracer import Tracer
from streamer.review.silenced import NOTHING, Silenced
from streamer.store.keys import as_keys
from streamer.study.authors import COUNTS, AuthorFigures, usual_values
from streamer.study.flows import account_flows, account_names
from streamer.study.scope import EVERYTHING, Scope
from streamer.study.search import account_named
from streamer.study.study import Study
from streamer.times import to_datetime
from streamer.web.answers.study import (
    CascadeFilter,
    ListedCascade,
    Page,
    cascade_page,
    known,
    muted_accounts,
    ranked_page,
)

AuthorOrder = Literal["originated", "was_copied", "copies", "posts"]

_CASCADES_SHOWN = 10
_POSTS_CHECKED = 20


class Author(Struct):
    """A row of the `authors` table."""

    author: str
    posts: int
    originated: int
    tied_first: int
    copies: int
    was_copied: int
    reposts: int
    was_reposted: int
    repeats: int
    median_lag_seconds: float | None


class AuthorList(Page):
    authors: list[Author]


class Partner(Struct):
    author: str
    copies: int
    reposts: int
    median_lag_seconds: float | None
    outside_data: bool
    """Reposts name this author, but the originals are not in the data."""


class AuthorDetail(Author):
    """`columns` has its commonest value of each. The three lists have the largest few."""

    first_at: datetime | None
    last_at: datetime | None
    columns: dict[str, str]
    began: list[ListedCascade]
    copied_from: list[Partner]
    copied_from_total: int
    copied_by: list[Partner]
    copied_by_total: int
    group_id: str | None = None
    catching_up: bool = False


def author_page(
    study: Study,
    scope: Scope = EVERYTHING,
    order: AuthorOrder = "originated",
    limit: int = 50,
    after: bytes | None = None,
    muted: Silenced = NOTHING,
) -> AuthorList:
    figures = AuthorFigures(study, chosen := study.posts.within(scope))
    accounts = np.arange(len(study.posts.authors))
    scores = study.remembered(scope, order, lambda: getattr(figures, order))
    is_active = study.remembered(scope, "active", lambda: figures.is_active)
    listed = is_active & ~muted_accounts(study, muted)
    total = int(np.count_nonzero(listed))
    places, place = ranked_page(scores, accounts, listed, limit, after)
    rows = [Author(**row) for row in _rows(study, chosen, places)]
    return AuthorList(rows, next=place, total=total, muted=int(np.count_nonzero(is_active)) - total)


def author_detail(
    tracer: Tracer, study: Study, name: str, scope: Scope = EVERYTHING, partners: int = 20
) -> AuthorDetail | None:
    posts, credits, chosen = study.posts, study.credits, study.posts.within(scope)
    if (account := account_named(posts, name)) == NONE:
        return None
    written = np.flatnonzero(posts.authors.codes == account)
    # The study may be from just before the account was deleted.
    if not tracer.store.view().load_posts(as_keys(posts.keys[written[:: -(len(written) // _POSTS_CHECKED + 1)]])):
        return None
    written, accounts = written[chosen[written]], np.array([account])
    times = posts.times[written[posts.is_timed[written]]]
    usual = {column: usual_values(study, labels, written, accounts)[0] for column, labels in posts.columns.items()}
    (row,) = _rows(study, chosen, accounts)
    sources = _partners(study, chosen, credits.author == account, "givers", partners)
    takers = _partners(study, chosen, credits.source_author == account, "takers", partners)
    return AuthorDetail(
        **row,
        first_at=to_datetime(int(times.min())) if len(times) else None,
        last_at=to_datetime(int(times.max())) if len(times) else None,
        columns={column: value.as_py() for column, value in usual.items() if value.is_valid},
        began=cascade_page(tracer, study, scope, "size", CascadeFilter(author=row["author"]), _CASCADES_SHOWN).cascades,
        copied_from=sources[0],
        copied_from_total=sources[1],
        copied_by=takers[0],
        copied_by_total=takers[1],
    )


def _rows(study: Study, chosen: Flags, accounts: Ints) -> list[dict[str, Any]]:
    figures = AuthorFigures(study, chosen, accounts)
    columns = {"author": study.posts.authors.named(accounts).to_pylist()}
    columns |= {name: getattr(figures, name)[accounts].tolist() for name in COUNTS}
    columns["median_lag_seconds"] = list(map(known, figures.median_lag_seconds[accounts].tolist()))
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _partners(
    study: Study, chosen: Flags, wanted: Flags, side: Literal["givers", "takers"], limit: int
) -> tuple[list[Partner], int]:
    rows = np.flatnonzero(wanted)
    flows = account_flows(study, rows[chosen[study.credits.post[rows]]])[0]
    givers, takers, copies, reposts, lags = flows.part(0, limit)
    codes = givers if side == "givers" else takers
    names, outside = account_names(study, codes).to_pylist(), (codes >= len(study.posts.authors)).tolist()
    partners = map(Partner, names, copies.tolist(), reposts.tolist(), map(known, lags.tolist()), outside)
    return list(partners), len(flows.copies)
