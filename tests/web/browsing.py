"""What the browser tests share."""

import csv

import pytest

from streamer.web.report import write_report

expect = pytest.importorskip("playwright.sync_api", reason="the browser tests need Playwright").expect


def download(page, label="Download CSV"):
    """The file's name and its rows."""
    with page.expect_download() as started:
        page.get_by_role("button", name=label).first.click()
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return started.value.suggested_filename, list(csv.DictReader(file))


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def figure(page, label):
    return page.locator(".figures div", has=page.get_by_text(label, exact=True)).locator("dd")


def report_of(tracer, folder, **options):
    write_report(tracer, folder / "report.html", **options)
    return (folder / "report.html").as_uri()
