"""One refresh of the groups of the store that standard input names."""

import os
import signal
import sys

from msgspec import json

from streamer.errors import StreamerError
from streamer.groups.refresh import refresh_groups
from streamer.store.settings import StoreSettings
from streamer.store.store import Store

MOST_LIVE_POSTS = 2_000_000

_NICENESS = 10
_SAMPLED_POSTS = 50_000


def live_start(store: Store) -> int | None:
    """From when a live refresh reads, so that its memory is bounded whatever the store holds."""
    posts = store.counts().get("posts", 0)
    if posts <= MOST_LIVE_POSTS:
        return None
    times = store.timeline.between(None, None, _SAMPLED_POSTS)[0]["time"]
    return int(times[int(len(times) * (1 - MOST_LIVE_POSTS / posts))])


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but is the parent's to act on
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # unwinding gives the store's lock back
    os.nice(_NICENESS)
    try:
        settings = StoreSettings(**json.decode(sys.stdin.buffer.read()))
        store = Store(str(settings.redis), settings, None)
        refresh_groups(store, live_start(store))
    except StreamerError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
