"""Argument types that commands share. Each field of a settings class is a flag and a STREAMER_* variable."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from streamer.copies.settings import CoordinationSettings, TraceSettings
from streamer.leads.settings import MeaningSettings
from streamer.readers.settings import ReadSettings
from streamer.store.settings import StoreSettings
from streamer.topics.settings import TopicSettings
from streamer.web.settings import ServeSettings

Files = Annotated[
    list[Path],
    Parameter(help="Exports or JSON Lines, plain or compressed; - is standard input."),
]
StoreOptions = Annotated[StoreSettings | None, Parameter(name="*", group="Store")]
ReadOptions = Annotated[ReadSettings | None, Parameter(name="*", group="Input")]
TraceOptions = Annotated[TraceSettings | None, Parameter(name="*", group="Copies")]
CoordinationOptions = Annotated[CoordinationSettings | None, Parameter(name="*", group="Copies")]
TopicOptions = Annotated[TopicSettings | None, Parameter(name="*", group="Topics")]
ServeOptions = Annotated[ServeSettings | None, Parameter(name="*", group="Server")]
Out = Annotated[Path, Parameter(help="The folder for the results.")]
Overwrite = Annotated[bool, Parameter(help="Replace the results that the folder already holds.")]
MeaningOptions = Annotated[MeaningSettings | None, Parameter(name="*", group="Leads")]
Watch = Annotated[
    tuple[Path, ...], Parameter(help="A file of known texts or claims to find among the posts.", group="Leads")
]
