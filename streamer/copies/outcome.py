"""What tracing a batch gives back."""

from dataclasses import dataclass
from typing import Self

from streamer.events import CascadeEvent, CopyEvent
from streamer.store.view import Transaction


@dataclass
class Outcome:
    copies: list[CopyEvent]
    """The events of the batch's own posts. A redelivery gives these again."""
    revisions: list[CopyEvent]
    """Of edited and deleted posts, and of earlier ones whose links the batch changed."""
    cascades: list[CascadeEvent]
    receipts: list[int]
    """Where the store keeps an outbox, the revisions and cascade events stay in it under these numbers."""
    too_old: int
    """Posts from before the retention, which were looked up but not kept."""
    left_tasks: bool
    """Whether the batch added to the backlog."""

    @classmethod
    def of(
        cls, transaction: Transaction, revisions: list[CopyEvent], cascades: list[CascadeEvent], too_old: int
    ) -> Self:
        receipts = [transaction.commit_number] if revisions or cascades else []
        return cls([], revisions, cascades, receipts, too_old, transaction.backlog.has_grown)

    def extend(self, later: "Outcome") -> None:
        self.revisions += later.revisions
        self.cascades += later.cascades
        self.receipts += later.receipts
