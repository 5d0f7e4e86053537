"""`streamer worker`, which on SIGUSR1 prints the CPU seconds of its turns at the index and the lock."""

import signal
import time
from collections import Counter
from contextlib import contextmanager

from streamer.cli.app import main
from streamer.store.line import Ticket

spent = Counter()


def timed(name):
    turn = getattr(Ticket, name)

    @contextmanager
    def timed_turn(ticket):
        with turn(ticket) as given:
            started = time.thread_time()
            yield given
            spent[name] += time.thread_time() - started

    setattr(Ticket, name, timed_turn)


if __name__ == "__main__":
    timed("turn_at_index")
    timed("turn_to_commit")
    signal.signal(
        signal.SIGUSR1, lambda *_: print("turns:", spent["turn_at_index"], spent["turn_to_commit"], flush=True)
    )
    main()
