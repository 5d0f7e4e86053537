"""The manual's links lead somewhere, and its examples give what it shows. The tutorial has a test of its own."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from streamer import find_tables
from tests.support.commands import streamer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", read(page), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_demo_prints_each_line_that_the_readme_shows(tmp_path):
    printed = streamer("demo", "--out", tmp_path / "out", env=os.environ | {"COLUMNS": "110"}).stderr
    (shown,) = blocks("README.md", "text")
    assert set(shown.splitlines()) <= set(map(str.rstrip, printed.splitlines()))


def test_the_example_of_a_copy():
    texts = re.findall(r"^> (.+)", read("docs/copies.md"), re.MULTILINE)
    (copy,) = find_tables([{"text": text} for text in texts], library="arrow").copies.to_pylist()
    assert (copy["kind"], copy["disputes"]) == ("near", True)
    assert '`added_text` is "{added_text}" and `removed_text` is "{removed_text}"'.format(**copy) in read(
        "docs/copies.md"
    )


def test_the_example_of_a_claim(tmp_path):
    for name, content in zip(("claims.csv", "posts.csv"), blocks("docs/leads.md", "csv"), strict=True):
        (tmp_path / name).write_text(content, encoding="utf-8")
    streamer(*blocks("docs/leads.md", "sh")[0].split()[1:], cwd=tmp_path)
    (hit,) = csv.DictReader((tmp_path / "results/watchlist.csv").read_text(encoding="utf-8-sig").splitlines())
    assert "| {post_id} | {label} | {kind} | {score} | {words} |".format(**hit) in read("docs/leads.md")


def test_the_examples_on_the_tutorials_posts(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/tutorial_posts.py"], cwd=tmp_path, check=True)
    (code,) = blocks("docs/output.md", "python")
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "source_id='a1'" in done.stdout, done.stderr
    topics = find_tables(tmp_path / "posts.csv", library="arrow").topics.to_pylist()
    (dam,) = (topic for topic in topics if "dam" in topic["terms"])
    row = rf"\| {dam['emerged_at']:%H:%M} \|.*\*\*{dam['terms'].replace(' ', ', ')}\*\* is announced"
    assert re.search(row, read("docs/topics.md"))
