"""Routes whose answers are msgspec records, which FastAPI can neither encode nor describe by itself."""

from collections.abc import Awaitable, Callable
from functools import wraps
from inspect import signature
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from msgspec import DecodeError, Struct, json

from streamer.web.answers.posts import whole_texts

Endpoint = TypeVar("Endpoint", bound=Callable[..., Struct])
Body = TypeVar("Body", bound=Struct)

_SCHEMAS = "#/components/schemas/{name}"
_TRIES = 3


class Api(FastAPI):
    def __init__(self, **about: Any) -> None:
        # The interactive pages would load their scripts from a CDN.
        super().__init__(docs_url=None, redoc_url=None, redirect_slashes=False, **about)
        self._described: list[tuple[Any, dict[str, Any]]] = []

    def answer(self, method: str, path: str, body: Any = None) -> Callable[[Endpoint], Endpoint]:
        """Adds a route that gives the record that its function returns."""

        def add(endpoint: Endpoint) -> Endpoint:
            @wraps(endpoint)
            def encoded(**arguments: Any) -> Response:
                return Response(json.encode(_consistently(endpoint, arguments)), media_type="application/json")

            self.add_api_route(
                path,
                encoded,
                methods=[method],
                operation_id=endpoint.__name__,
                response_model=None,
                dependencies=[Depends(_choose_texts)],
                responses={200: self._content(signature(endpoint).return_annotation)},
                openapi_extra={"requestBody": {"required": True, **self._content(body)}} if body else None,
            )
            return endpoint

        return add

    def schema(self, record: Any) -> dict[str, Any]:
        """Empty until the document is asked for: records are described together, since two may share a name."""
        self._described.append((record, {}))
        return self._described[-1][1]

    def _content(self, record: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": self.schema(record)}}}

    def openapi(self) -> dict[str, Any]:
        schemas, named = json.schema_components([record for record, _ in self._described], ref_template=_SCHEMAS)
        for (_, waiting), schema in zip(self._described, schemas, strict=True):
            waiting |= schema
        document = super().openapi()
        document["components"]["schemas"] |= named
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{}, {"token": []}]
        return document


def body_up_to(most_bytes: int) -> Callable[[Request], Awaitable[bytes]]:
    """A dependency. It refuses by the declared length before reading, and by the true length while reading."""

    async def read(request: Request) -> bytes:
        too_large = HTTPException(413, f"This route takes up to {most_bytes:,} bytes a request.")
        if int(request.headers.get("content-length", 0)) > most_bytes:
            raise too_large
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > most_bytes:
                raise too_large
        return bytes(body)

    return read


def decoded(body: bytes, shape: type[Body]) -> Body:
    try:
        return json.decode(body, type=shape)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HTTPException(422, f"The body is not the JSON that this route takes: {error}") from None


async def _choose_texts(whole: Annotated[bool, Query(description="Give long texts uncut.")] = False) -> None:
    """Asynchronous, so that it runs in the context that the route's thread inherits."""
    whole_texts.set(whole)


def _consistently(endpoint: Callable[..., Struct], arguments: dict[str, Any]) -> Struct:
    """Readers take no lock, so one may meet half a commit and miss a row. It is whole a moment later."""
    for _ in range(_TRIES - 1):
        try:
            return endpoint(**arguments)
        except KeyError:
            continue
    return endpoint(**arguments)
