"""Faust's Kafka driver, made to read only committed transactions and to commit the offsets that it is given.

Faust's own offset moves past one gap a second, and transactional and compacted topics are full of gaps.
"""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from typing import Any

from faust.transport.drivers import aiokafka
from faust.types import TP

from streamer.stream.kafka.messages import Partition

_POLL_SECONDS = 0.01


class Consumer(aiokafka.Consumer):
    logger = logging.getLogger("faust.consumer")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.in_transaction = True  # the driver's only switch for read_committed
        self.gathered: dict[Partition, int] = {}
        """The offset after the last message taken in, since the partition was assigned."""
        self.finished: dict[Partition, int] = {}
        """The offset after the last message that may be committed."""
        self.gives_up = False
        """Whether what is unfinished will stay so."""
        self._sent: dict[Partition, int] = {}

    def on_init_dependencies(self) -> Iterable[Any]:
        return []  # we write no transactions, so need no manager of them

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Faust drops what comes below the offsets returned, which is all that a topic made anew begins with."""
        return dict.fromkeys(await super().seek_to_committed(), -1)

    async def wait_empty(self) -> None:
        """Before the partitions are given up."""
        while not (self.gives_up or self.gathered.items() <= self.finished.items()):
            await asyncio.sleep(_POLL_SECONDS)
        await self.maybe_wait_for_commit_to_finish()
        await self.commit()
        self.gathered, self.finished, self._sent = {}, {}, {}

    async def force_commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        due = dict(self.finished.items() - self._sent.items())
        committed = bool(due) and await self._commit({TP(*partition): offset for partition, offset in due.items()})
        if committed:
            self._sent |= due
        return committed


class Transport(aiokafka.Transport):
    Consumer = Consumer
