"""`streamer audit`: who changed what, and when."""

import sys

from streamer.cli.live import lasting_store
from streamer.cli.options import StoreOptions


def audit(*, store: StoreOptions = None) -> None:
    """Print the audit log as JSON Lines, the newest entry first."""
    from msgspec import json

    from streamer.review.audit import AuditLog

    with lasting_store(store) as opened:
        for entry in AuditLog(opened).entries():
            sys.stdout.buffer.write(json.encode(entry) + b"\n")
