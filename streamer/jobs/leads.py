"""Leads in a job on files: the lists to watch before tracing, and the sentence model after it."""

from collections.abc import Iterable
from pathlib import Path

from streamer.copies.tracer import Tracer
from streamer.jobs.files import Report, unreported
from streamer.jobs.watching import watch_files
from streamer.leads.echoes import coverage
from streamer.leads.meaning.meaning import open_meaning
from streamer.leads.settings import MeaningSettings


class FileLeads:
    """Make it before tracing, so that a bad list or a missing model stops the job at once."""

    def __init__(
        self,
        tracer: Tracer,
        watch: Iterable[Path | str] = (),
        meaning: MeaningSettings | None = None,
        report: Report = unreported,
    ) -> None:
        self.tracer = tracer
        self._report = report
        self._lists = [watch] if isinstance(watch, str | Path) else list(watch)
        if meaning and meaning.meaning:
            report("Loading the sentence model", 0, None)
        self._meaning = open_meaning(tracer, meaning)
        self.refused = watch_files(tracer.watchlist, self._lists).refused if self._lists else []
        tracer.watchlist.look_back(report)

    def finish(self) -> None:
        self.tracer.watchlist.look_back(self._report)
        if self._meaning:
            self._meaning.complete(self._report)

    def facts(self) -> dict[str, object]:
        """For the manifest."""
        lists = [Path(name).name for name in self._lists]
        watched = {"lists": lists, "entries": len(self.tracer.watchlist.by_id()), "refused": self.refused}
        return {"watchlist": watched, "meaning": coverage(self.tracer.store)}
