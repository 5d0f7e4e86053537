"""The `streamer` command, run as users run it."""

import json
import subprocess
import sys

from streamer.readers.messages import encode_record


def streamer(*arguments, status=0, **options):
    command = [sys.executable, "-m", "streamer", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_records(path, records):
    path.write_bytes(b"".join(encode_record(record) + b"\n" for record in records))
    return path
