"""Which links that were found before the lock still hold under it, and which wordings must be matched again."""

from collections.abc import Container, Mapping

from streamer.copies.cascades.lineage import is_live
from streamer.copies.matching.matcher import Findings
from streamer.copies.posts.placement import Placement
from streamer.store.backlog import Chore, Task
from streamer.store.rows import LEADERLESS, Link, rank_is_repost


def standing_links(placement: Placement, findings: Findings, tasks: list[Task]) -> dict[bytes, tuple[Link, ...]]:
    """A wording that has another first post than it was matched with, or whose source has, goes to the backlog."""
    backlog, stored = placement.transaction.backlog, findings.ranks.keys() - placement.created
    placement.transaction.wordings.load([*stored, *findings.source_ranks])
    moved = {source for source, rank in findings.source_ranks.items() if placement.first(source) != rank}
    standing = {}
    for wording, links in (dict.fromkeys(stored, ()) | findings.links).items():
        if (first := placement.first(wording)) is None:
            continue
        if first != findings.ranks[wording]:
            backlog.add(Task(Chore.INDEX, wording, place=first))
        elif moved and any(link.source in moved for link in links):
            backlog.add(Task(Chore.MATCH, wording, place=first))
        else:
            standing[wording] = links
    for task in tasks:
        if task.detail and task.owner not in standing and task.owner in findings.ranks:
            backlog.add(task)  # it has yet to drop its lost source
    for follower, rank in findings.followers.items():
        backlog.add(Task(Chore.MATCH, follower, place=rank))
    return standing


def queue_unmatched(placement: Placement, findings: Findings, expired: Container[bytes]) -> None:
    """Wordings with a first post that was not foreseen. One that only followed an expired post keeps its links."""
    backlog, wordings = placement.transaction.backlog, placement.transaction.wordings
    for wording, created in placement.created.items():
        if created.words and findings.ranks.get(wording) != created.first:
            backlog.add(Task(Chore.INDEX, wording, place=created.first))
    for wording, old in placement.before.items():
        row = wordings.rows[wording]
        if old and row and row.words and row.first not in (old.first, LEADERLESS) and wording not in expired:
            backlog.add(Task(Chore.INDEX, wording, place=row.first))
            for link in old.links:
                if is_live(source := wordings.get(link.source), old) and not is_live(source, row):
                    backlog.add(Task(Chore.MATCH, wording, link.source, row.first))


def queue_orphans(
    placement: Placement, tasks: list[Task], expired: Container[bytes], deleted_authors: Mapping[bytes, bytes]
) -> None:
    """What copied a post that was deleted or edited must be matched again. An expired source was still copied."""
    transaction, tasks = placement.transaction, tasks.copy()
    for wording in sorted(placement.former_firsts.keys() | deleted_authors.keys()):
        if not (old := placement.before.get(wording)) or not (old.links or old.roots):
            continue
        if placement.first(wording) == old.first and wording not in deleted_authors:
            continue
        if wording not in expired:
            tasks.append(Task(Chore.FIND_ORPHANS, wording, deleted_authors.get(wording, b"")))
        elif transaction.wordings.rows[wording] is None:
            transaction.wording_children.drop(wording)
    pages = transaction.backlog.pages(tasks, transaction.wording_children)
    transaction.wordings.load(orphan for orphans in pages.values() for orphan in orphans)
    for task, orphans in pages.items():
        for orphan in orphans:
            if first := placement.first(orphan):
                transaction.backlog.add(Task(Chore.MATCH, orphan, task.owner, first))
                if task.detail and rank_is_repost(first):  # it may be the deleted post, cut short
                    transaction.backlog.add(Task(Chore.BLANK_RELAYS, orphan, task.detail))
