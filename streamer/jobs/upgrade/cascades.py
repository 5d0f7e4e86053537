"""Gives the cascades that were traced again the ids that they had."""

from collections import Counter
from collections.abc import Container, Mapping
from functools import partial

from streamer.copies.cascades.members import shares_of
from streamer.copies.change import Change
from streamer.copies.tracer import Tracer
from streamer.jobs.upgrade.format_1 import CascadeRow, OldStore
from streamer.store.rows import MergedInto, Root
from streamer.store.tables import in_parts
from streamer.store.view import Transaction, View

_MEMBERS_ASKED = 12
_CASCADES_PER_COMMIT = 500


def keep_cascade_ids(old: OldStore, tracer: Tracer) -> None:
    """Each id goes to the cascade that has most of its earliest posts. Of two that meet there, the larger's stays."""
    stored = old.cascades()
    sizes = {key: row.posts for key, row in stored.items() if isinstance(row, CascadeRow)}
    for part in in_parts(sorted(sizes, key=lambda key: (-sizes[key], key)), _CASCADES_PER_COMMIT):
        members = old.earliest_members(part, _MEMBERS_ASKED)
        tracer.amend(partial(_hand_on, members=members, old_ids=sizes))
        while tracer.catch_up():
            pass
    merged = [(key, row.cascade) for key, row in stored.items() if isinstance(row, MergedInto)]
    for part in in_parts(merged, _CASCADES_PER_COMMIT):
        tracer.store.transact(partial(_point, aliases=dict(part)))


def _hand_on(change: Change, members: Mapping[bytes, list[bytes]], old_ids: Container[bytes]) -> None:
    transaction = change.transaction
    transaction.cascades.load(members)
    posts = transaction.held_posts(key for keys in members.values() for key in keys)
    transaction.wordings.load(post.wording for post in posts.values())
    successors = {
        key: _successor(transaction, keys) for key, keys in members.items() if not transaction.cascades.get(key)
    }
    transaction.cascades.load(filter(None, successors.values()))
    renamed, aliases = set(), {}
    for key, successor in successors.items():
        if successor is None:  # what was taken for a copy no longer is, and the id leads to the former origin alone
            if origin := next((posts[post] for post in members[key] if post in posts), None):
                change.labels.plant(origin.wording, Root(0, transaction.wordings[origin.wording].words, key))
        elif successor in old_ids or successor in renamed:
            aliases[key] = successor
        elif row := transaction.cascade(successor):
            change.labels.rename(row.root, successor, key)
            renamed.add(successor)
    _point(transaction, aliases)


def _successor(view: View, members: list[bytes]) -> bytes | None:
    posts = view.held_posts(members).values()
    votes = Counter(cascade for post in posts for cascade in shares_of(post, view.wordings[post.wording]))
    return max(votes, key=votes.__getitem__, default=None)


def _point(transaction: Transaction, aliases: Mapping[bytes, bytes]) -> None:
    transaction.cascades.load([*aliases, *aliases.values()])
    for alias, target in aliases.items():
        heir = row.cascade if isinstance(row := transaction.cascades.rows[target], MergedInto) else target
        if not transaction.cascades.rows[alias] and (cascade := transaction.cascade(heir)):
            cascade.merged_ids += (alias,)
            transaction.cascades.put_all({heir: cascade, alias: MergedInto(heir)})
