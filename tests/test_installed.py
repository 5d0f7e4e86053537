"""The package as users get it: built, and run away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.commands import streamer

ROOT = Path(__file__).parent.parent


def test_the_demo_runs_from_a_built_wheel(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*install, tmp_path / "site", ROOT], check=True)
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "COLUMNS": "200"}
    where = [sys.executable, "-c", "import streamer; print(streamer.__file__)"]
    assert str(tmp_path) in subprocess.check_output(where, env=variables, cwd=tmp_path, text=True)

    shown = streamer("demo", "--out", tmp_path / "out", env=variables, cwd=tmp_path).stderr
    assert "generated" in shown
    assert "alder_truth, earliest seen" in shown
    assert "dam" in shown.partition("Largest topics")[2].partition("A disguised copy")[0].lower()
    assert "<html" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
