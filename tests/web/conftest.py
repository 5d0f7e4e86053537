import shutil
import threading
from contextlib import ExitStack
from functools import cache

import httpx
import pytest

from streamer.topics.settings import TopicSettings
from streamer.web.report import write_report
from streamer.web.server import Server
from streamer.web.settings import ServeSettings

BROWSERS = "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"


@pytest.fixture
def serving(new_store):  # which must close its stores after the servers have stopped
    """Starts a real server on a tracer, and gives a client of it."""
    with ExitStack() as stack:

        def start(tracer, token=None, **options):
            server = Server(tracer, ServeSettings(port=0, token=token), TopicSettings(), **options)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return stack.enter_context(httpx.Client(base_url=server.url, timeout=120, trust_env=False))

        yield start


@pytest.fixture
def api(serving, tracer):
    return serving(tracer)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its event loop is in the way of `asyncio.run`."""
    playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need Playwright")
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("the browser tests need Chromium or Chrome on PATH")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, serving):
    """Fails the test if the page logs an error, unless the test clears `page.errors`."""
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.errors = []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
        assert page.errors == []


@pytest.fixture(params=["live", "report"])
def show(request, page, serving, tracer, tmp_path):
    """Opens a view of what the tracer holds by the first call: once on a server, and once in a report."""

    @cache
    def address():
        if request.param == "live":
            return str(serving(tracer).base_url)
        write_report(tracer, tmp_path / "report.html")
        return (tmp_path / "report.html").as_uri()

    return lambda view="": page.goto(f"{address()}#/{view}")
