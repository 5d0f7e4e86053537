"""Where the server listens, and who may ask it."""

from dataclasses import dataclass, field
from ipaddress import ip_address

from streamer.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class ServeSettings:
    host: str = "127.0.0.1"
    """Address to listen on. Any but a loopback address needs --token."""
    port: int = 8000
    """Port to listen on; 0 takes a free one."""
    token: str | None = field(default=None, repr=False)
    """Secret that every request must then carry. Prefer STREAMER_TOKEN: other users can read a command line."""

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise UsageError("--port must be from 0 to 65535")
        if self.token and not all("!" <= character <= "~" for character in self.token):
            raise UsageError("--token takes ASCII letters, digits and punctuation, with no spaces")
        if not self.token and not is_loopback(self.host):
            raise UsageError(
                f"--host {self.host} lets other machines connect, so it needs a token: set STREAMER_TOKEN to a long"
                " random string, such as the output of `openssl rand -hex 24`"
            )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
