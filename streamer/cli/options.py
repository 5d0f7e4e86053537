"""Argument types that commands share. Each field of a settings class is a flag and a STREAMER_* variable."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from streamer.copies.settings import CoordinationSettings, TraceSettings
from streamer.readers.settings import ReadSettings
from streamer.store.settings import StoreSettings

Files = Annotated[
    list[Path],
    Parameter(help="Exports or JSON Lines, plain or compressed; - is standard input.", allow_leading_hyphen=True),
]
StoreOptions = Annotated[StoreSettings | None, Parameter(name="*", group="Store")]
ReadOptions = Annotated[ReadSettings | None, Parameter(name="*", group="Input")]
TraceOptions = Annotated[TraceSettings | None, Parameter(name="*", group="Copies")]
CoordinationOptions = Annotated[CoordinationSettings | None, Parameter(name="*", group="Copies")]
