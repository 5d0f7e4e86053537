"""Runs the web application, and beside it whatever feeds the store."""

import gc
import signal
import socket
import sys
import threading
from contextlib import nullcontext, suppress

import uvicorn

from streamer.compiled import use_machine_code
from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.jobs.live import Feed, LiveJob
from streamer.jobs.webhook_settings import WebhookSettings
from streamer.leads.settings import MeaningSettings
from streamer.listening import listen
from streamer.readers.settings import ReadSettings
from streamer.topics.settings import TopicSettings
from streamer.web.app import create_app
from streamer.web.chores import ServerJob
from streamer.web.settings import ServeSettings
from streamer.web.webhooks import WebhookRelay

_WARM_UP_TEXT = "A search for these words loads the compiled code before the first visitor has to wait for it"
_SHUTDOWN_SECONDS = 5


class Server:
    """It listens from when it is made, so that a port in use is known before any work is done."""

    def __init__(
        self,
        tracer: Tracer,
        settings: ServeSettings,
        topics: TopicSettings,
        reading: ReadSettings | None = None,
        coordination: CoordinationSettings | None = None,
        meaning: MeaningSettings | None = None,
        webhooks: WebhookSettings | None = None,
        job: type[LiveJob] = LiveJob,
    ) -> None:
        self._job = job(tracer, topics, meaning)
        self._relay = WebhookRelay(tracer, webhooks) if webhooks and webhooks.webhook else nullcontext()
        self._failure: Exception | None = None
        app = create_app(
            tracer,
            self._job,
            token=settings.token,
            topics=topics,
            reading=reading,
            coordination=coordination,
            stopping=lambda: self._uvicorn.should_exit,
        )
        # There is no access log, because paths hold the ids of posts and the names of accounts.
        self._uvicorn: uvicorn.Server = uvicorn.Server(
            uvicorn.Config(
                app,
                ws="none",
                log_level="warning",
                access_log=False,
                server_header=False,
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
        )
        self._socket = _listen(settings)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self.url = f"http://{host}:{self._socket.getsockname()[1]}"

    def run(self, feed: Feed | None = None) -> None:
        """Until it is stopped, or the feed fails. A feed that merely ends leaves the dashboard up."""
        with self._socket, self._job, self._relay:
            if feed is not None:
                threading.Thread(target=self._consume, args=(feed,), name="feed", daemon=True).start()
            self._uvicorn.run([self._socket])
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _consume(self, feed: Feed) -> None:
        try:
            self._job.consume(feed)
        except Exception as error:  # `run` raises it
            self._failure = error
            self.stop()


def serve(
    tracer: Tracer,
    serve_settings: ServeSettings,
    topic_settings: TopicSettings,
    feed: Feed | None = None,
    *,
    reading: ReadSettings | None = None,
    coordination: CoordinationSettings | None = None,
    meaning: MeaningSettings | None = None,
    webhooks: WebhookSettings | None = None,
) -> None:
    """For a process's main thread. Returns after Ctrl-C or SIGTERM, so that the caller can close its store."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server = Server(tracer, serve_settings, topic_settings, reading, coordination, meaning, webhooks, ServerJob)
        use_machine_code()
        tracer.search(_WARM_UP_TEXT)
        gc.freeze()  # or each full collection would walk Numba's objects, in the middle of a request
        sys.setswitchinterval(0.00005)  # a request waits this long after each of Redis's replies, while a chore runs
        print(f"The dashboard is at {server.url}  (Ctrl-C stops it)", file=sys.stderr, flush=True)
        server.run(feed)


def _listen(settings: ServeSettings) -> socket.socket:
    try:
        return listen(settings.host, settings.port)
    except OSError as error:
        place = f"{settings.host} port {settings.port}"
        raise StreamerError(f"cannot listen on {place} ({error.strerror}): choose another --port or --host") from None
