"""Carries topics from run to run, and decides what to announce. It changes nothing in the store."""

from hashlib import blake2b
from zlib import crc32

import numpy as np

from streamer.topics.arrays import Ints, is_among
from streamer.topics.live.findings import Change, Findings, Notice
from streamer.topics.live.matching import blend, signature, similarities
from streamer.topics.live.schema import NO_PORTRAIT, Step, TopicRow, Tracked
from streamer.topics.live.survey import Survey
from streamer.topics.method.clusterer import Cluster

PATIENCE = 2
"""Runs in a row that must agree before a topic merges or fades."""
MERGE_SIMILARITY = 0.4
UPDATE_RATIO = 1.5


class Tracking:
    """One run. `live` holds the topics that are live after it."""

    def __init__(self, survey: Survey, live: list[Tracked], now: int, grace: int, findings: Findings) -> None:
        """No topic fades until it has been missing for the time `grace`."""
        self._survey, self._now, self._grace, self._findings = survey, now, grace, findings
        facts = survey.posts.facts
        self._newest = int(facts["time"][-1]) if len(facts) else now
        self._timed = bool(facts["timed"][-1]) if len(facts) else True
        self._announced = {term for topic in live for term in topic.keywords}
        self._found: dict[bytes, Cluster] = {}
        self.live = list(live)
        self._follow_stories([topic for topic in live if not topic.turn_terms])
        for turn in live:
            if turn.turn_terms:
                self._follow_turn(turn)
        self.live = [topic for topic in self.live if topic.row.live]

    def _follow_stories(self, stories: list[Tracked]) -> None:
        clusters = self._survey.clusters(self._announced)
        cosines = similarities([signature(cluster) for cluster in clusters], [story.signature for story in stories])
        owners = [stories[row.argmax()] if row.any() else None for row in cosines]
        for story, column in zip(stories, cosines.T, strict=True):
            own = [number for number, owner in enumerate(owners) if owner is story]
            if own:
                own.sort(key=lambda number: -column[number] * len(clusters[number].texts))
                self._continue(story, [clusters[number] for number in own])
            else:
                self._miss(story, owners[column.argmax()] if column.max(initial=0) >= MERGE_SIMILARITY else None)
        for cluster, owner in zip(clusters, owners, strict=True):
            if owner is None and (news := self._news(cluster)):
                self._emerge(cluster, news)

    def _continue(self, story: Tracked, clusters: list[Cluster]) -> None:
        """A loose piece stays in the story unless it is news itself, so a story cannot split and merge by turns."""
        kept, split, texts = clusters[:1], [], np.concatenate([cluster.texts for cluster in clusters])
        for piece in clusters[1:]:
            if news := self._news_in(piece, texts):
                split.append(self._emerge(piece, news, story.row.key).row.key)
            else:
                kept.append(piece)
        cluster = self._found[story.row.key] = self._survey.union(kept)
        story.signature = blend(story.signature, signature(cluster))
        self._record(story, cluster)
        if split:
            self._notify("split", story, split)
        else:
            self._notify_if_changed(story)
        if (news := self._news_in(cluster, texts)) and (part := self._survey.part(cluster, news)):
            self._emerge(part, news, story.row.key, is_turn=True)

    def _follow_turn(self, turn: Tracked) -> None:
        """A turn is the part of its story that uses its terms."""
        story = self._found.get(turn.row.parent or b"")
        if story and (part := self._survey.part(story, turn.turn_terms)):
            self._record(turn, part)
            self._notify_if_changed(turn)
        else:
            self._miss(turn, None)

    def _miss(self, topic: Tracked, absorber: Tracked | None) -> None:
        row = topic.row
        topic.missed += 1
        if absorber and topic.absorbed_by == absorber.row.key:
            row.live, row.merged_into = False, absorber.row.key
            absorber.keywords += topic.keywords
            self._notify("merged", topic, [absorber.row.key])
        elif topic.missed >= PATIENCE and self._now - row.seen_at >= self._grace:
            row.live = False
            self._notify("faded", topic, [])
        topic.absorbed_by = absorber.row.key if absorber else None
        self._findings.rows[row.key] = row

    def _news(self, cluster: Cluster) -> list[int]:
        return [term for term in self._survey.news(cluster) if term not in self._announced]

    def _news_in(self, cluster: Cluster, story: Ints) -> list[int]:
        return [term for term in self._news(cluster) if self._survey.is_recent(term, story)]

    def _emerge(self, cluster: Cluster, news: list[int], parent: bytes | None = None, is_turn: bool = False) -> Tracked:
        key = blake2b(b"%d %d" % (self._now, news[0]), digest_size=8).digest()
        row = TopicRow(key, self._newest, self._newest, self._timed, 0, NO_PORTRAIT, NO_PORTRAIT, [0], parent=parent)
        keywords = list(dict.fromkeys(news + self._survey.named_by(cluster)))
        topic = Tracked(row, signature(cluster), keywords, news if is_turn else [])
        self._announced.update(keywords)
        self.live.append(topic)
        self._record(topic, cluster)
        row.burst = row.latest.burst
        self._notify("emerged", topic, [parent] if parent else [])
        return topic

    def _record(self, topic: Tracked, cluster: Cluster) -> None:
        row, step = topic.row, Step(self._now, self._newest, *self._survey.portray(cluster))
        counted, members = np.frombuffer(topic.counted, "<u8"), step.roll["key"]
        joined = members[~is_among(members, np.sort(counted))]
        # A post that has left the topic is remembered while it is in the window, since it may come back.
        topic.counted = counted[self._survey.has(counted)].tobytes() + joined.tobytes()
        topic.missed, topic.absorbed_by = 0, None
        row.posts += len(joined)
        row.note(step)
        self._findings.rows[row.key], self._findings.steps[row.key, self._now] = row, step

    def _notify_if_changed(self, topic: Tracked) -> None:
        sizes, words = (topic.reported_size, topic.row.latest.size), _word_hashes(topic.row)
        if max(sizes) >= UPDATE_RATIO * min(sizes) or 2 * len(set(words) - set(topic.reported_words)) > len(words):
            self._notify("updated", topic, [])

    def _notify(self, change: Change, topic: Tracked, related: list[bytes]) -> None:
        row = topic.row
        topic.reported_size, topic.reported_words = row.latest.size, _word_hashes(row)
        at = self._newest if row.timed else None
        self._findings.notices.append(Notice(change, at, self._now, row.key, row.latest, related))


def _word_hashes(row: TopicRow) -> list[int]:
    return [crc32(word.casefold().encode()) for word in row.latest.words]
