"""A generated afternoon in an invented town: chatter, a breaking story, rumours, a ring and a disguised copy."""

import random
import re
from collections.abc import Callable, Iterator

from streamer.records import Post
from streamer.times import HOUR, MINUTE, SECOND

START = 1_709_272_800 * SECOND  # 1 March 2024, 06:00 UTC
LENGTH = 8 * HOUR
BREAKS_AT = START + 6 * HOUR
DISGUISED_AUTHOR = "wide_awake_99"

_THINGS = """
coffee bagel guitar homework garden puppy kitten bicycle laundry podcast novel sourdough playlist haircut commute yoga
pasta chess knitting dentist tomatoes sneakers laptop museum picnic curry marathon sunrise piano crossword pancakes
camping thesis aquarium pottery karaoke sushi hammock telescope waffles skateboard choir lasagna orchids jigsaw
climbing espresso sketchbook ukulele dumplings rowing cinema allotment origami smoothie violin tacos sauna ferry quilt
radio noodles tennis bakery sofa kayak poems mittens drums cactus library
""".split()
_QUALITIES = """
lovely awful endless tiny ridiculous cosy overdue brilliant soggy noisy stubborn glorious wobbly pricey ancient shiny
sleepy messy perfect odd gentle dreadful splendid crooked fancy humble chaotic peaceful
""".split()
_REMARKS = (
    "{quality} {thing} and then {other}",
    "why is my {thing} so {quality}",
    "{thing} or {other}? can't decide",
    "so done with this {quality} {thing}",
    "is it too soon for more {thing}",
    "me, my {thing} and some {quality} {other}",
    "that {thing} was {quality} tbh",
    "{other} first, {thing} after",
)

_BREACHES = (
    "Alder dam breach",
    "Breach at Alder dam",
    "Alder dam failed",
    "Alder dam burst",
    "Dam breach",
    "Alder flood",
)
_SCENES = """
water rising fast, flood sirens, bridge underwater, flood everywhere, streets flooding, evacuate now, police evacuating,
buses waiting, must evacuate, shelter open, roads jammed, helicopters up, power out, boats launched, school flooded
"""
_ASIDES = """
stay safe, unbelievable, call home, so scared, anyone near?, just heard, horrible, please share, no words, bring pets,
heartbreaking, terrifying, be careful, hurry, grab medicine, oh no, surreal, shaking, stay upstairs, help neighbours
"""
_WARNING = "Residents below Alder dam must evacuate to Hilltop School immediately. Do not drive through flood water."
_CAMPAIGN = (
    "They knew the Alder dam was cracked for months and the council buried the engineers' report to save money",
    "They knew the Alder dam was cracked for YEARS and the council buried the engineers' report to save money",
    "They knew the Alder dam was cracked for years and the mayor buried the engineers' report to protect donors",
)
_SECOND_CAMPAIGN = (
    "Do not drink from the relief trucks, a nurse told me the bottles were filled below the chemical plant"
)
_RING = [f"valley_voice_{number}" for number in range(1, 9)]
_DENIALS = "This is false: {}", "Debunked by the county: {}", "Not true, stop sharing it. {}", "FAKE: {}"
_MOST_WORDS_ALIKE = 5
_DISGUISES = str.maketrans({"a": "а", "o": "0", "e": "е", "c": "с", "w": "𝐰"})


def generated_posts(seed: int = 1) -> list[Post]:
    """In time order. The same seed gives the same posts."""
    pick = random.Random(seed)
    drafts = sorted([*_chatter(pick), *_story(pick), *_campaigns(pick), *_ring(pick)])
    return [Post(str(number), text, time, author) for number, (time, author, text) in enumerate(drafts, 1000)]


Draft = tuple[int, str, str]


def _someone(pick: random.Random) -> str:
    return f"{pick.choice(_QUALITIES)}_{pick.choice(_THINGS)}"


def _moment(pick: random.Random, start: int, length: int) -> int:
    return start + pick.randrange(length // SECOND) * SECOND


def _unalike(write: Callable[[], str], count: int) -> list[str]:
    """Texts from a template can come out so alike that they are copies. Strangers' would not."""
    texts: dict[str, set[str]] = {}
    while len(texts) < count:
        words = set(re.findall(r"\w+", (text := write()).lower()))
        if all(len(words & other) <= _MOST_WORDS_ALIKE for other in texts.values()):
            texts[text] = words
    return list(texts)


def _chatter(pick: random.Random) -> Iterator[Draft]:
    def remark() -> str:
        thing, other = pick.sample(_THINGS, 2)
        return pick.choice(_REMARKS).format(thing=thing, other=other, quality=pick.choice(_QUALITIES))

    for text in _unalike(remark, 400):
        yield _moment(pick, START, LENGTH), _someone(pick), text


def _story(pick: random.Random) -> Iterator[Draft]:
    scenes, asides = ([phrase.strip() for phrase in phrases.split(",")] for phrases in (_SCENES, _ASIDES))
    for text in _unalike(
        lambda: f"{pick.choice(_BREACHES)}: {', '.join(pick.sample(scenes, 2))}, {pick.choice(asides)}", 70
    ):
        yield BREAKS_AT + round(pick.triangular(0, 7000, 900)) * SECOND, _someone(pick), text
    yield BREAKS_AT + 6 * MINUTE, "county_alerts", _WARNING
    for _ in range(14):
        yield _moment(pick, BREAKS_AT + 7 * MINUTE, HOUR), _someone(pick), f"RT @county_alerts: {_WARNING}"


def _campaigns(pick: random.Random) -> Iterator[Draft]:
    yield BREAKS_AT + 25 * MINUTE, "alder_truth", _CAMPAIGN[0]
    for minute, text in (31, _CAMPAIGN[0]), (75, _SECOND_CAMPAIGN):
        for author in _RING:
            yield _moment(pick, BREAKS_AT + minute * MINUTE, 40 * SECOND), author, text
    for minute, text in (45, _CAMPAIGN[1]), (80, _CAMPAIGN[2]):
        for _ in range(7):
            dressed = pick.choice(["{}", "{}", "WOW. {}", "{} #AlderDam", "Read this: {}"]).format(text)
            yield _moment(pick, BREAKS_AT + minute * MINUTE, 30 * MINUTE), _someone(pick), dressed
    for dressed in ["{}"] * 9 + [*_DENIALS]:
        minute = 78 if dressed == "{}" else 100
        yield _moment(pick, BREAKS_AT + minute * MINUTE, 18 * MINUTE), _someone(pick), dressed.format(_SECOND_CAMPAIGN)
    disguised = _CAMPAIGN[0].replace("buried", "b.u.r.i.e.d").translate(_DISGUISES)
    yield BREAKS_AT + 110 * MINUTE, DISGUISED_AUTHOR, f"they keep deleting this!! {disguised}"


def _ring(pick: random.Random) -> Iterator[Draft]:
    """All day, the accounts that launch the rumours share each new page of one site within a minute."""
    for page in range(1, 11):
        start = _moment(pick, START + page * 40 * MINUTE, 20 * MINUTE)
        for author in pick.sample(_RING, 7):
            yield _moment(pick, start, 45 * SECOND), author, f"{pick.choice(_QUALITIES)} https://valley.example/{page}"
