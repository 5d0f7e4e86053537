"""Opens the store that the settings name: on a private server if they name none, and upgraded if it is old."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from streamer.errors import StoreOutdatedError
from streamer.store.connection import Connection
from streamer.store.embedded import EmbeddedServer
from streamer.store.settings import StoreSettings
from streamer.store.store import LIVE_RETENTION, Store


@contextmanager
def open_store(settings: StoreSettings, default_retention: str | None = LIVE_RETENTION) -> Iterator[Store]:
    with ExitStack() as stack:
        url = settings.redis
        if not url:
            server = EmbeddedServer(settings.data)
            stack.callback(server.stop)
            url = server.wait()
        yield stack.enter_context(closing(connect(url, settings, default_retention)))


def connect(url: str, settings: StoreSettings, default_retention: str | None = LIVE_RETENTION) -> Store:
    try:
        return Store(url, settings, default_retention)
    except StoreOutdatedError:
        from streamer.jobs.upgrade.steps import upgrade  # it needs the clusterer's libraries, which take time to load

        with closing(Connection(url)) as connection:
            upgrade(connection, settings)
    return Store(url, settings, default_retention)
