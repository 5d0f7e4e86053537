"""What the worker is waiting for, if anything."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from streamer.errors import StoreDamagedError, StoreUnavailableError
from streamer.stream.kafka.broker import KafkaUnavailableError

Result = TypeVar("Result")

log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 2.0
_REMINDER_SECONDS = 30


class Health:
    def __init__(self) -> None:
        self.troubles: dict[str, str] = {}
        """By the job that each holds up."""
        self.ailments: dict[str, str] = {}
        """What is wrong with the store, but holds no job up."""
        self._logged_at: dict[str, float] = {}

    @property
    def causes(self) -> dict[str, str]:
        return self.troubles | self.ailments

    async def persist(self, job: str, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """Tries until it succeeds, as long as what fails can be expected to come back."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                result = await attempt()
            except (StoreDamagedError, StoreUnavailableError, KafkaUnavailableError) as error:
                self.report(job, str(error))
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                self.resolve(job)
                return result

    async def repeat(self, job: str, attempt: Callable[[], Awaitable[object]], interval_seconds: float) -> None:
        """For ever. An attempt that returns a true value has more to do, and is repeated at once."""
        while True:
            await asyncio.sleep(0 if await self.persist(job, attempt) else interval_seconds)

    def report(self, job: str, cause: str) -> None:
        if job not in self.troubles or time.monotonic() - self._logged_at[job] > _REMINDER_SECONDS:
            log.warning("%s waits: %s", job, cause)
            self._logged_at[job] = time.monotonic()
        self.troubles[job] = cause

    def resolve(self, job: str) -> None:
        if self.troubles.pop(job, None):
            log.info("%s goes on", job)
