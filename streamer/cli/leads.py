"""What a job's summary says of the watchlist and of echoes."""

from rich.table import Column

from streamer.cli.summary import console, plain, table
from streamer.jobs.leads import FileLeads
from streamer.leads.echoes import all_echoes, coverage
from streamer.plurals import counted

_SHOWN = 5


def show_refused(reasons: list[str]) -> None:
    if reasons:
        console.print(f"{counted(len(reasons), 'text')} could not be watched:")
    for reason in reasons[:_SHOWN]:
        console.print("  ", plain(reason), soft_wrap=True)


def show_leads(leads: FileLeads) -> None:
    show_refused(leads.refused)
    tracer = leads.tracer
    entries, hits = tracer.watchlist.by_id(), tracer.watchlist.hits
    if entries:
        hit = [watch_id for watch_id in hits.most_hit() if watch_id in entries]
        total = counted(hits.between([(None, None)])[0], "hit")
        console.print(f"The watchlist has {total}, on {len(hit):,} of {counted(len(entries), 'text')}.")
        text = Column("Text", no_wrap=True, ratio=1)
        most = table("Most hits", Column("Hits", justify="right"), Column("Label", no_wrap=True, max_width=24), text)
        for watch_id, count in hits.counts(hit[:_SHOWN]).items():
            most.add_row(f"{count:,}", plain(entries[watch_id].label), plain(entries[watch_id].text))
        most.expand = True
        if hit:
            console.print(most)
    if covered := coverage(tracer.store):
        echoing = counted(len({echo.post.id for echo in all_echoes(tracer.store)}), "post")
        part = "" if covered.share == 1 else f" The model has read about {covered.share:.0%} of the posts."
        console.print(f"{echoing} may reword or translate an earlier one: see the echoes table.{part}", soft_wrap=True)
