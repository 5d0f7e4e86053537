"""`streamer export`: the results of a live store."""

from streamer.cli.options import CoordinationOptions, Out, Overwrite, StoreOptions
from streamer.errors import StreamerError, UsageError


def export(
    *, out: Out, overwrite: Overwrite = False, coordination: CoordinationOptions = None, store: StoreOptions = None
) -> None:
    """Write the tables, graphs and report of what a store holds now."""
    from streamer.cli import summary
    from streamer.copies.tracer import Tracer
    from streamer.exports.folder import result_folder
    from streamer.results import stored_copies, write_results
    from streamer.store.store import open_store

    if not store or not (store.redis or store.data):
        raise UsageError("name the store to export: --redis URL or --data DIR")
    if store.data and not store.data.is_dir():
        raise StreamerError(f"{store.data} does not exist")
    with open_store(store, default_retention=None) as opened:
        if not opened.counts().get("posts"):
            raise StreamerError(f"the namespace {store.namespace} holds no posts: is --namespace right?")
        tracer = Tracer(opened)
        with result_folder(out, overwrite) as folder:
            write_results(tracer, folder, stored_copies(tracer), coordination, {}, {})
        summary.show_store(opened)
    summary.show_folder(out)
