"""The labels that follow a time: offsets, and abbreviations such as EST."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from streamer.readers.faults import UnreadableError

# IST and AST are left out: each is in wide use for several zones.
_LABELS_BY_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT COT PET", -4: "EDT",
    -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", -2: "BRST", 0: "Z UTC GMT WET", 1: "CET BST WEST WAT",
    2: "CEST EET SAST CAT", 3: "EEST MSK EAT IDT TRT", 5: "PKT", 7: "ICT", 8: "HKT SGT PHT MYT AWST", 9: "JST KST",
    9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
_HOURS = {label: hours for hours, labels in _LABELS_BY_HOURS.items() for label in labels.split()}


def zone_of_label(label: str, moment: datetime, stated: tzinfo) -> tzinfo:
    """The stated zone decides what its own labels mean, so CST can be China's."""
    if stated is not UTC:
        for fold in (0, 1):
            local = moment.replace(tzinfo=stated, fold=fold)
            if local.tzname() == label:
                return timezone(local.utcoffset() or timedelta())
    return _fixed_zone(label)


@lru_cache(maxsize=256)
def _fixed_zone(label: str) -> tzinfo:
    if offset := re.search(r"([+-])(\d\d?):?(\d\d)?$", label):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-length if offset[1] == "-" else length)
    if label not in _HOURS:
        raise UnreadableError("the time's zone label is unknown or has several meanings; pass --timezone", label)
    return timezone(timedelta(hours=_HOURS[label]))
