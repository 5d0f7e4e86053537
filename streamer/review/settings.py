"""What raises an alert."""

from dataclasses import dataclass

from streamer.errors import UsageError

DEFAULT_ALERT_ACCOUNTS = 16


@dataclass(frozen=True, kw_only=True)
class ReviewSettings:
    alert_accounts: int | None = None
    """A cascade enters the queue at this many accounts. The store remembers it; at first it is 16."""

    def __post_init__(self) -> None:
        if self.alert_accounts is not None and not 2 <= self.alert_accounts <= 1_000_000_000:
            raise UsageError("--alert-accounts must be from 2 to 1,000,000,000")
