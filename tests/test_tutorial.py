"""The tutorial's commands and code, run as they are written, print what the page shows."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from streamer import find_topics
from tests.support.commands import streamer

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return "".join(re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL))


def test_the_tutorial_gives_the_answers_that_it_shows(tmp_path):
    for program, *arguments in map(shlex.split, blocks("sh").splitlines()):
        if program == "python":
            subprocess.run([sys.executable, DOCS / arguments[0]], cwd=tmp_path, check=True)
        else:
            streamer(*arguments, cwd=tmp_path)
    done = subprocess.run([sys.executable, "-c", blocks("python")], cwd=tmp_path, capture_output=True, text=True)
    topic = re.search(r".*emerged_at.*\n0 2024-03-13 .* alder_gazette .*Alder.*\n", done.stdout)
    assert topic, done.stdout + done.stderr
    assert done.stdout.replace(topic[0], "").split() == blocks("text").split()
    assert len(blocks("python").splitlines()) < 15
    assert all((DOCS / picture).exists() for picture in re.findall(r"\((images/.*?)\)", PAGE))


def test_no_topic_of_the_tutorial_is_its_own_sub_topic(tmp_path):
    subprocess.run([sys.executable, DOCS / "tutorial_posts.py"], cwd=tmp_path, check=True)
    topics = find_topics(tmp_path / "posts.csv")
    assert topics and all(part.size < topic.size for topic in topics for part in topic.subtopics)
