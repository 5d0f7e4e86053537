"""What a `--redis` URL names: a server, some nodes of a cluster, or the Sentinels that watch a server."""

from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import SplitResult, unquote, urlsplit

from redis.connection import parse_url

from streamer.errors import UsageError

_REDIS_PORT, _SENTINEL_PORT = 6379, 26379
_FORMS = "redis://HOST:PORT, with commas between nodes; rediss://…, redis+sentinel://HOST:PORT/NAME or unix:///path"

Node = tuple[str, int]


@dataclass(frozen=True, repr=False)
class Address:
    parts: SplitResult
    nodes: tuple[Node, ...]
    """None for a Unix socket."""
    service: str | None
    """The name by which the Sentinels know the server."""

    @classmethod
    def parse(cls, url: str) -> Self:
        try:
            login, at, hosts = urlsplit(url).netloc.rpartition("@")
            parts = urlsplit(url)._replace(netloc=login + at)
            watched, service = parts.scheme.endswith("+sentinel"), None
            if watched:
                service, _, database = parts.path.strip("/").partition("/")
                parts = parts._replace(scheme=parts.scheme.removesuffix("+sentinel"), path=f"/{database}")
            default_port = _SENTINEL_PORT if watched else _REDIS_PORT
            places = [] if parts.scheme == "unix" else [urlsplit(f"//{host}") for host in hosts.split(",")]
            nodes = tuple((place.hostname or "localhost", place.port or default_port) for place in places)
            address = cls(parts, nodes, service and unquote(service))
            if address.options() and service != "":
                return address
        except ValueError:
            pass  # the library's message could quote part of a password
        raise UsageError(f"--redis takes a URL such as {_FORMS}")

    def __str__(self) -> str:
        """Without the password."""
        nodes = ",".join(map(_spelt, self.nodes)) or self.parts.path
        return f"{nodes} (the Sentinels of {self.service})" if self.service else nodes

    def url(self) -> str:
        parts = self.parts
        query = f"?{parts.query}" if parts.query else ""
        return f"{parts.scheme}://{parts.netloc}{','.join(map(_spelt, self.nodes))}{parts.path}{query}"

    def at(self, *nodes: Node) -> Self:
        return replace(self, nodes=nodes)

    def options(self) -> dict[str, Any]:
        """For the library's connections, to the first node."""
        return dict(parse_url(self.at(*self.nodes[:1]).url()))  # type: ignore[no-untyped-call]


def _spelt(node: Node) -> str:
    host, port = node
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
