"""The watchlist and echoes in the report."""

from functools import partial

from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.leads.echoes import coverage
from streamer.web.answers.echoes import cascade_echoes
from streamer.web.answers.watched import entry_detail, entry_page, hit_page
from streamer.web.report.contents import Contents

_MOST_HITS = 300
_MOST_ENTRIES = 300
_ENTRIES_THAT_OPEN = 40
_HITS_PER_ENTRY = 30
_ECHOES_PER_CASCADE = 5


def add_watchlist(contents: Contents, tracer: Tracer) -> None:
    scope = contents.scope
    hits = partial(hit_page, tracer, scope.since, until=scope.until)
    contents.add("watchlist/hits", hits(_MOST_HITS))
    page = entry_page(tracer, "hits", limit=_MOST_ENTRIES, scope=scope)
    contents.add("watchlist", replace(page, entries=[replace(entry, added_at=None) for entry in page.entries]))
    for entry in page.entries[:_ENTRIES_THAT_OPEN]:
        path, key = f"watchlist/{entry.watch_id}", bytes.fromhex(entry.watch_id)
        detail = entry.hits and entry_detail(tracer, key, scope)
        if detail and contents.add(f"{path}/hits", hits(_HITS_PER_ENTRY, watch_id=key)):
            contents.add(path, replace(detail, added_at=None))


def add_echoes(contents: Contents, tracer: Tracer) -> None:
    """For the cascades that the report already holds."""
    paths = [path.split("/") for path in contents.answers] if coverage(tracer.store) else []
    for cascade_id in [parts[1] for parts in paths if parts[0] == "cascades" and len(parts) == 2]:
        if (page := cascade_echoes(tracer.store, bytes.fromhex(cascade_id), 0, _ECHOES_PER_CASCADE)).total:
            contents.add(f"echoes/cascades/{cascade_id}", page)
