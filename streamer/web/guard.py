"""Who may ask: not other web pages, and where there are tokens, only those whose role allows it."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from hmac import compare_digest
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamer.errors import StreamerError
from streamer.review.audit import OWNER
from streamer.review.tokens import PREFIX, Role, Tokens
from streamer.web.settings import is_loopback

_WITHOUT_DATA = {"/", "/healthz"}
_MODERATED = {"/api/alerts", "/api/mutes", "/api/watchlist"}
_POWERS = {"viewer": "only reads", "moderator": "reads, reviews, mutes and watches", "producer": "only sends posts"}
_SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Caller(NamedTuple):
    name: str
    role: Role | Literal["owner"]
    is_still_admitted: Callable[[], bool] = lambda: True
    """For an answer that goes on, while its token may be removed."""


caller = ContextVar("caller", default=Caller(OWNER, "owner"))  # noqa: B039 (it is immutable)


class Guard:
    """The token travels in a header only. With no cookie, a browser has nothing to send on another page's behalf."""

    def __init__(self, app: ASGIApp, token: str | None, tokens: Tokens) -> None:
        self._app = app
        self._token, self._tokens = token, tokens
        self._has_named_tokens = tokens.exist()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SAFE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        is_request = scope["type"] == "http"
        refusal = await self._refusal(scope["method"], scope["path"], Headers(scope=scope)) if is_request else None
        await (refusal or self._app)(scope, receive, send_safely)

    async def _refusal(self, method: str, path: str, headers: Headers) -> JSONResponse | None:
        # A page that points its own name at 127.0.0.1 is of the same origin in the browser's eyes, but not in Host.
        if not self._token and not is_loopback(_host_name(headers)):
            return _refuse(403, "Without a token, this server answers only to localhost. Start it with --token.")
        if path in _WITHOUT_DATA:
            return None
        if _from_another_page(headers):
            return _refuse(403, "Other web pages may not call this API. Call it from a server.")
        try:
            asking = await run_in_threadpool(self._identify, _bearer(headers))
        except StreamerError:
            return _refuse(503, "The token cannot be checked while Redis is unavailable.")
        if asking is None:
            return _refuse(401, "Send a token of this server as `Authorization: Bearer TOKEN`.")
        if asking.role != "owner" and not _allows(asking.role, method, path):
            return _refuse(403, f"This is a {asking.role}'s token, which {_POWERS[asking.role]}.")
        caller.set(asking)
        return None

    def _identify(self, token: str) -> Caller | None:
        if self._token and compare_digest(token.encode(), self._token.encode()):
            return Caller(OWNER, "owner")
        if token.startswith(PREFIX):
            holder = self._tokens.holder(token)
            return Caller(holder.name, holder.role, lambda: self._tokens.holder(token) == holder) if holder else None
        return Caller(OWNER, "owner", self._is_open) if self._is_open() else None

    def _is_open(self) -> bool:
        """Roles would mean nothing if a request could do everything by leaving its token out."""
        if self._token:
            return False
        with suppress(StreamerError):  # the last answer holds, so that /metrics can report the outage
            self._has_named_tokens = self._tokens.exist()
        return not self._has_named_tokens


def _allows(role: Role, method: str, path: str) -> bool:
    if role == "producer":
        return (method, path) == ("POST", "/api/posts")
    if method in ("GET", "HEAD") or (method, path) == ("POST", "/api/search"):
        return True
    return role == "moderator" and "/".join(path.split("/")[:3]) in _MODERATED


def _host_name(headers: Headers) -> str:
    try:
        return urlsplit("//" + headers.get("host", "")).hostname or ""
    except ValueError:
        return ""


def _from_another_page(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site to loopback and over HTTPS. It comes first, because a proxy may rewrite Host."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _refuse(status: int, reason: str) -> JSONResponse:
    return JSONResponse({"detail": reason}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
