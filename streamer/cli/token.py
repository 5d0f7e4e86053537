"""`streamer token`: named tokens for the API and the dashboard."""

import sys
from typing import Literal

from cyclopts import App

from streamer.cli.live import lasting_store
from streamer.cli.options import StoreOptions

token = App(name="token", help="Keep the named tokens that open the API and the dashboard, each with a role.")


@token.command
def add(name: str, /, *, role: Literal["viewer", "moderator", "producer"], store: StoreOptions = None) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again.

    Parameters
    ----------
    name
        Whose it is, as the audit log will say.
    role
        A viewer reads, a moderator also reviews, mutes and watches, and a producer only sends.
    """
    from streamer.review.tokens import Tokens

    with lasting_store(store) as opened:
        print(Tokens(opened).add(name, role))


@token.command(name="list")
def list_tokens(*, store: StoreOptions = None) -> None:
    """Print each token's name and role, one a line."""
    from msgspec.json import Encoder

    from streamer.review.tokens import Tokens

    with lasting_store(store) as opened:
        sys.stdout.buffer.write(Encoder().encode_lines(Tokens(opened).holders()))


@token.command
def remove(name: str, /, *, store: StoreOptions = None) -> None:
    """Remove a token. Every server on the store refuses it from then on."""
    from streamer.review.tokens import Tokens

    with lasting_store(store) as opened:
        Tokens(opened).remove(name)
