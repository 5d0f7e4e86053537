"""Rewrites the stored topics without the posts that have been deleted."""

from streamer.topics.live.deletions import Deletions
from streamer.topics.live.findings import Findings, Notice
from streamer.topics.live.schema import NO_PORTRAIT, MonitorState
from streamer.topics.live.storage import TopicStorage


def purge(storage: TopicStorage, deletions: Deletions, state: MonitorState, findings: Findings) -> None:
    """A topic that has no post left is removed. If it was live it fades, so that those who follow events know."""
    live = {topic.row.key: topic for topic in state.live}
    for row in storage.ordered_rows("latest"):
        steps = storage.steps(row.key)
        revised, left = deletions.from_topic(row, steps)
        if revised is row:
            continue
        findings.rows[row.key], by_run = revised, {step.run_at: step for step in left}
        for step in steps:
            if by_run.get(step.run_at) is not step:
                findings.steps[row.key, step.run_at] = by_run.get(step.run_at)
        if row.key in live and revised:
            live[row.key].row = revised
        elif live.pop(row.key, None):
            at = row.seen_at if row.timed else None
            findings.notices.append(Notice("faded", at, steps[-1].run_at, row.key, NO_PORTRAIT, []))
    state.live, state.purged = list(live.values()), deletions.mark
    state.version += 1
