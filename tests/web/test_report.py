import json
import re
import subprocess
import sys

from streamer.copies.tracer import Tracer
from streamer.web.report import write_report
from tests.support.posts import DAM, VOTE, gibberish, post


def test_identical_stores_give_identical_bytes(new_store, tmp_path):
    posts = [post(f"{name}{n}", text, 600 * n, name) for n, text in enumerate([DAM, VOTE]) for name in ("ana", "bo")]
    reports = [tmp_path / "one.html", tmp_path / "other.html"]
    for path in reports:
        tracer = Tracer(new_store())
        tracer.watchlist.add(DAM, "dam")
        tracer.process(posts)
        write_report(tracer, path)
    assert reports[0].read_bytes() == reports[1].read_bytes()
    assert VOTE.encode() in reports[0].read_bytes()


def test_a_report_of_long_posts_stays_under_ten_megabytes(tracer, tmp_path):
    texts = [gibberish(seed) + " <" * 600 for seed in range(80)]
    tracer.process([post(f"{seed}-{n}", text, n) for seed, text in enumerate(texts) for n in range(18)])
    write_report(tracer, tmp_path / "report.html")
    assert 8_000_000 < (tmp_path / "report.html").stat().st_size < 10_000_000
    answers = json.loads(
        re.search(r'type="application/json">(.*?)</script>', (tmp_path / "report.html").read_text("utf-8"))[1]
    )
    assert len(answers["cascades"]["cascades"]) == answers["cascades"]["total"] == len(texts)
    assert 0 < sum(path.endswith("/posts") for path in answers) < len(texts)


def test_writing_a_report_does_not_load_the_web_framework():
    check = "import sys, streamer.web.report; print([name for name in ('fastapi', 'starlette') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
