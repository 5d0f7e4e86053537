"""Who may ask: not other web pages, and where there is a token, only those who have it."""

from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamer.web.settings import is_loopback

_WITHOUT_DATA = {"/", "/healthz"}
_SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token travels in a header only. With no cookie, a browser has nothing to send on another page's behalf."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SAFE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_safely)

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        # A page that points its own name at 127.0.0.1 is of the same origin in the browser's eyes, but not in Host.
        if not self._token and not is_loopback(_host_name(headers)):
            return _refuse(403, "Without a token, this server answers only to localhost. Start it with --token.")
        if path in _WITHOUT_DATA:
            return None
        if _from_another_page(headers):
            return _refuse(403, "Other web pages may not call this API. Call it from a server.")
        if self._token and not compare_digest(_bearer(headers).encode(), self._token.encode()):
            return _refuse(401, "Send the server's token as `Authorization: Bearer TOKEN`.")
        return None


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
