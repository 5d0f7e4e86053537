"""The `streamer` command."""

import atexit
import gc
import os
import sys

from cyclopts import App, CycloptsError, Parameter
from cyclopts.config import Env

from streamer.errors import StreamerError, UsageError

COMMANDS = {
    "demo": "Replay a generated stream and show what is found.",
    "run": "Find copies and topics in files, and write tables, graphs and a report.",
    "trace": "Print who copied from whom in files.",
    "topics": "Print the topics of files, taken as one window.",
    "convert": "Print files of any supported format as post records.",
    "export": "Write the tables, graphs and report of a live store.",
    "send": "Produce the posts of files to Kafka.",
    "follow": "Read a platform's live stream.",
    "worker": "Trace and cluster the posts on Kafka.",
    "serve": "Serve the HTTP API and the dashboard.",
    "watch": "Keep the watchlist of known texts and claims.",
    "token": "Keep the named tokens of the API and the dashboard.",
    "audit": "Print who changed what, and when.",
}


def _version() -> str:
    from importlib.metadata import version

    return version("streamer")


app = App(
    name="streamer",
    help="Who copied which words from whom, and which topics are emerging.",
    help_format="plaintext",
    version=_version,
    config=Env("STREAMER_", command=False),
    default_parameter=Parameter(negative=()),
    result_action="return_none",
)
for position, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"streamer.cli.{name}:{name}", name=name, help=summary, sort_key=position)


def main() -> None:
    # No step multiplies dense matrices, and a pool of idle threads takes time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator could not use the memory that tracing has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports and batches make many objects and few cycles, so looking for cycles is mostly wasted, at exit wholly.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(exit_on_error=False)
    except CycloptsError:
        sys.exit(2)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (StreamerError, OSError) as error:
        print(f"streamer: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
