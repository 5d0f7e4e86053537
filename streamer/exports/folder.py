"""The folder that results go to. They appear whole or not at all, and replace earlier ones only on request."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from msgspec import json

from streamer.errors import UsageError

TABLES = (
    *("posts", "copies", "cascades", "authors", "flows", "topics", "topic_members", "topic_counts", "accounts"),
    *("groups", "group_members", "group_posts", "co_reposts", "watchlist", "echoes"),
)
_RESULTS = (
    *(f"{table}.{kind}" for table in TABLES for kind in ("csv", "parquet")),
    *(
        f"{graph}.{kind}"
        for graph in ("cascades", "accounts", "copying", "groups", "co_reposts")
        for kind in ("graphml", "gexf")
    ),
    *(f"{events}.jsonl" for events in ("copies", "topics", "watchlist", "rejected")),
    *("coortweet.csv", "tables.xlsx", "report.html", "manifest.json"),
)


@contextmanager
def result_folder(folder: Path, overwrite: bool, inputs: Iterable[Path | str] = ()) -> Iterator[Path]:
    """Yields a folder to write in. Its files are moved into place once all are written."""
    places = {(folder / name).resolve() for name in _RESULTS}
    if lost := [path for path in inputs if Path(path).resolve() in places]:
        raise UsageError(f"a result of the same name would replace {lost[0]}: choose another --out")
    if not overwrite and (there := [name for name in _RESULTS if (folder / name).exists()]):
        raise UsageError(f"{folder} already holds {there[0]}: choose another --out, or add --overwrite")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
        yield Path(name)
        for result in _RESULTS:
            if (Path(name) / result).exists():
                (Path(name) / result).replace(folder / result)
            else:
                (folder / result).unlink(missing_ok=True)  # an earlier run's would pass for this one's


def tables_in(folder: Path) -> dict[str, Path]:
    return {table: path for table in TABLES if (path := folder / f"{table}.parquet").exists()}


def write_manifest(folder: Path, facts: Mapping[str, object]) -> None:
    """Has no date and no path of its own, so that a repeated run gives the same bytes here too."""
    outputs = {}
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            outputs[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    manifest = {"streamer": version("streamer"), **facts, "outputs": outputs}
    (folder / "manifest.json").write_bytes(json.format(json.encode(manifest, enc_hook=str)) + b"\n")
