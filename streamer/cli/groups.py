"""The summary's part on accounts that act together."""

from rich.table import Column

from streamer.cli.summary import console, plain, table
from streamer.groups.coordination import Coordination
from streamer.groups.network import Network
from streamer.plurals import counted
from streamer.times import SECOND, format_duration

_ROWS_SHOWN = 8
_LINKS = {"passage": ("posted the same text", "accounts.csv"), "repost": ("reposted the same post", "co_reposts.csv")}


def show_coordination(found: Coordination) -> None:
    """Says nothing where no post has both an author and a time."""
    if not found.networks["passage"].names:
        return
    rows = found.groups.rows()
    accounts = counted(sum(row.accounts for row in rows.values()), "account")
    numbers = (
        Column(name, justify="right", no_wrap=True) for name in ("accounts", "co-actions", "by chance", "within")
    )
    listing = table(
        f"\n{accounts} act together more than chance, in {counted(len(rows), 'group')}",
        *numbers,
        Column("signals", no_wrap=True),
        Column("members", ratio=1, no_wrap=True),
    )
    listing.expand = True
    for group in found.groups.described(dict(list(rows.items())[:_ROWS_SHOWN])):
        figures = f"{group.accounts:,}", f"{group.observed:,}", f"{group.expected:,.1f}"
        within = format_duration(group.within_seconds * SECOND)
        listing.add_row(*figures, within, ", ".join(group.signals[:2]), plain(", ".join(group.authors)))
    console.print(listing if listing.rows else "\nNo accounts act together more than chance.")
    for signal, network in found.networks.items():
        _show_links(network, *_LINKS[signal])


def _show_links(network: Network, did: str, file: str) -> None:
    for edge in network.edges(range(min(1, len(network)))):
        pair = f"{edge.source} and {edge.target} {did} within {network.settings.coordination_interval}"
        others = f", the most of {len(network):,} pairs" if len(network) > 1 else ""
        often = {1: "once", 2: "twice"}.get(edge.weight, f"{edge.weight:,} times")
        console.print(plain(f"{pair} of each other {often}{others}: see {file}."), soft_wrap=True)
