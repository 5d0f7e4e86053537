"""What the mutes keep out of the rankings and the webhooks."""

from msgspec import Struct, json, msgpack

from streamer.copies.cascades.reading import Cascades
from streamer.copies.tracer import Tracer
from streamer.errors import StreamerError
from streamer.review import keys
from streamer.review.mutes import Muting
from streamer.review.survey import Name, Survey
from streamer.store.keys import digest
from streamer.store.store import Store


class Silenced(Struct, frozen=True):
    """As of the last survey. Accounts are in lower case, and without an @."""

    accounts: frozenset[str] = frozenset()
    cascades: frozenset[str] = frozenset()
    topics: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()


NOTHING = Silenced()


class _About(Struct):
    post_id: str | None = None
    cascade_id: str | None = None
    topic_id: str | None = None
    group_id: str | None = None


def silenced(store: Store) -> Silenced:
    raw = store.connection.call("GET", store.keys.derived(keys.SILENCED))
    return msgpack.decode(raw, type=Silenced) if raw else NOTHING


def is_muted(tracer: Tracer, event_json: bytes) -> bool:
    """Judged afresh, since an event may come before the survey that first sees its subject."""
    try:
        muting = Muting(tracer)
        return bool(muting.mutes) and any(_covered(tracer, muting, json.decode(event_json, type=_About)))
    except (StreamerError, KeyError):  # one event too many is better than one too few
        return False


def _covered(tracer: Tracer, muting: Muting, about: _About) -> list[bool]:
    if about.post_id:
        return muting.covers_posts(list(tracer.store.view().load_posts([digest(about.post_id)]).values()))
    if about.cascade_id and (cascade := Cascades(tracer).find(about.cascade_id)):
        return muting.covers_cascades([cascade])
    names: list[Name] = [("topic", about.topic_id)] if about.topic_id else []
    names += [("group", about.group_id)] if about.group_id else []
    return [found.subject.is_muted for found in Survey(tracer, muting).measure(names)]
