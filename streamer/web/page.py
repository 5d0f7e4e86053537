"""The dashboard as one page with everything in it, which is served as it is and saved as the report."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from string import Template

_STATIC = Path(__file__).resolve().parent / "static"
_FIRST_STYLES = "vendor/uPlot.min.css", "styles/base.css", "styles/parts.css"
_LIBRARIES = (
    "preact.umd.js", "hooks.umd.js", "htm.umd.js", "uPlot.iife.min.js",
    "d3-dispatch.min.js", "d3-quadtree.min.js", "d3-timer.min.js", "d3-force.min.js",
)  # fmt: skip
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|function|async function) (?:(\w+)|\{([^}]*)\}))", re.MULTILINE)
_SOURCE_MAP = re.compile(r"^//# sourceMappingURL=.*$", re.MULTILINE)


def render_page(answers: bytes | None = None) -> str:
    """With `answers`, which are JSON, the page shows those and asks no server."""
    data = embeddable(answers or b"null").decode()
    return Template(_read("index.html")).substitute(
        policy=content_policy(offline=answers is not None),
        style=_style(),
        libraries=_libraries(),
        app=_app(),
        data=data,
    )


def embeddable(encoded: bytes) -> bytes:
    """The same JSON, but unable to end the element that holds it."""
    return encoded.replace(b"<", b"\\u003c")


def content_policy(*, offline: bool = False) -> str:
    """Only our own script and style may run, and no script may turn a string into markup."""
    return (
        f"default-src 'none'; script-src {_hash(_libraries())} {_hash(_app())}; style-src {_hash(_style())}; "
        f"img-src data:; connect-src '{'none' if offline else 'self'}'; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )


@cache
def _style() -> str:
    sheets = [*(_STATIC / name for name in _FIRST_STYLES), *sorted(_STATIC.glob("styles/*.css"))]
    return "\n".join(map(_read, dict.fromkeys(sheets)))


@cache
def _libraries() -> str:
    notices = "\n".join(f"{path.name}\n\n{_read(path)}" for path in sorted(_STATIC.glob("vendor/*.LICENSE")))
    return f"/*\n{notices}*/\n" + ";\n".join(_SOURCE_MAP.sub("", _read(f"vendor/{name}")) for name in _LIBRARIES)


@cache
def _app() -> str:
    """A page on disk cannot import, so each module becomes a function, called after those that it needs."""
    joined: dict[str, str] = {}

    def add(module: Path) -> str:
        name = re.sub(r"\W", "_", module.relative_to(_STATIC).as_posix())
        if name not in joined:
            source = _IMPORT.sub(
                lambda found: f"const {found[1]} = {add((module.parent / found[2]).resolve())};\n", _read(module)
            )
            exported = ",".join(one or several for _, one, several in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\1", source)
            joined[name] = f"const {name} = (() => {{\n{body}return {{{exported}}};\n}})();"
        return name

    add(_STATIC / "app.js")
    return "\n".join(joined.values())


def _read(path: str | Path) -> str:
    return (_STATIC / path).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
