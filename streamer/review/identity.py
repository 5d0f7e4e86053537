"""One alert for each thing, however it grows, merges or is traced anew."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain

from msgspec.structs import replace

from streamer.review.schema import Decision, Raised
from streamer.review.survey import Measured, Name, split_keys

_WEIGHTS = {"confirmed": 3, "dismissed": 2, "open": 1}


def identify(
    found: Mapping[Name, Measured],
    known: Mapping[str, Raised],
    decisions: Mapping[str, Decision],
    successors: Mapping[Name, Name],
    now: int,
) -> dict[str, Raised]:
    """The alerts for what is found, by id."""
    claims, orphans = defaultdict[Name, list[str]](list), {}
    for alert_id, raised in known.items():
        if (name := _followed((raised.subject.kind, raised.subject.id), found, successors)) in found:
            claims[name].append(alert_id)
        else:
            orphans[alert_id] = raised
    # A replay may raise a new alert before enough of the anchors are back, so a decision may also claim that one.
    undecided = {name: one for name, one in found.items() if decisions.keys().isdisjoint(claims.get(name, ()))}
    for alert_id, name in _heirs(orphans, undecided).items():
        if alert_id in decisions or name not in claims:
            claims[name].append(alert_id)

    def seniority(alert_id: str) -> tuple[int, int, str]:
        weight = _WEIGHTS[decisions[alert_id].status] if alert_id in decisions else 0
        return -weight, known[alert_id].at, alert_id

    alerts = {}
    for name, (subject, _) in found.items():
        if name in claims:
            first, *others = sorted(claims[name], key=seniority)
            merged = [known[alert_id] for alert_id in claims[name]]
            absorbed = sorted({*others, *(one for raised in merged for one in raised.absorbed)} - {first})
            is_announced = any(raised.is_announced for raised in merged)
            alerts[first] = replace(known[first], subject=subject, is_announced=is_announced, absorbed=tuple(absorbed))
    for name in found.keys() - claims.keys():
        alert_id = "-".join(name)
        while alert_id in alerts:  # a subject that has split off again, from one that kept its alert
            alert_id += "x"
        alerts[alert_id] = Raised(found[name].subject, now)
    return alerts


def _followed(name: Name, found: Mapping[Name, Measured], successors: Mapping[Name, Name]) -> Name:
    seen = set()
    while name not in found and name in successors and name not in seen:
        seen.add(name)
        name = successors[name]
    return name


def _heirs(orphans: Mapping[str, Raised], found: Mapping[Name, Measured]) -> dict[str, Name]:
    """A replay may give a subject another id. It is then the one that has most of the old one's anchors."""
    anchors = {alert_id: split_keys(raised.subject.anchors) for alert_id, raised in orphans.items()}
    wanted, holders = set(chain.from_iterable(anchors.values())), defaultdict(list)
    for name, one in found.items() if wanted else ():
        for anchor in wanted.intersection(one.marks):
            holders[name[0], anchor].append(name)
    heirs = {}
    for alert_id, own in anchors.items() if holders else ():
        kind = orphans[alert_id].subject.kind
        votes = Counter(name for anchor in own for name in holders.get((kind, anchor), ()))
        if 2 * max(votes.values(), default=0) > len(own):
            heirs[alert_id] = votes.most_common(1)[0][0]
    return heirs


def still_known(raised: Mapping[str, Raised], decisions: Mapping[str, Decision]) -> dict[str, Raised]:
    """The present alerts, and those that only a decision remembers, unless they have merged into another."""
    decided = {alert_id: decision.raised for alert_id, decision in decisions.items()}
    absorbed = {alert_id for one in {**decided, **raised}.values() for alert_id in one.absorbed}
    return {alert_id: one for alert_id, one in decided.items() if alert_id not in absorbed} | dict(raised)
