"""Writes posts.csv for the tutorial: a generated fortnight in an invented town, dated to the minute."""

import csv
import random
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path

START = datetime(2024, 3, 4)
HOUR, DAY = 60, 24 * 60

SLOGANS = [
    "The council spent our flood money on a glass town hall that nobody asked for",
    "Every family in this valley pays double for water so the mayor's friends can profit",
    "Engineers warned about the spillway three winters ago and their report was shredded",
    "Parking fines have tripled while the potholes on Mill Road swallow whole bicycles",
    "They closed the maternity ward and opened a private golf course the very same month",
    "Only one candidate has refused money from the quarry, remember that on polling day",
    "The new bypass was drawn to cross land that belongs to the deputy mayor's brother",
    "Our libraries open two days a week but councillors fly business class to conferences",
]
NEWS = [
    "Residents below Alder dam must evacuate to Hilltop School immediately, county officials say",
    "The harbour ferry will not sail until Monday after crews voted to strike over night shifts",
    "Saturday's farmers market moves to the station car park while the square is resurfaced",
]
WIRE = "Heavy rain is forecast across the northern counties with warnings in place until Friday"
STORIES = {
    2 * DAY + 8 * HOUR: ("ferry strike", "harbour crews pickets union sailings commuters stranded pier wages queue"),
    9 * DAY + 12 * HOUR: ("Alder dam", "breach flood evacuate sirens shelter water bridge boats rescue rising"),
}
SMALL_TALK = """
coffee bagel guitar homework garden puppy kitten bicycle laundry podcast novel playlist haircut yoga pasta chess
knitting dentist tomatoes sneakers laptop museum picnic curry marathon sunrise piano crossword pancakes camping thesis
aquarium pottery karaoke sushi hammock telescope waffles choir lasagna orchids jigsaw espresso ukulele dumplings rowing
""".split()

RESIDENTS = [f"resident_{number}" for number in range(400)]
RING = [f"valley_voice_{number}" for number in range(1, 7)]


def generated_rows(pick):
    """Minute, account, kind of account, text, and whether it is a repost."""

    def residents(start, length, texts):
        for account, text in zip(pick.sample(RESIDENTS, len(texts)), texts, strict=True):
            yield start + pick.randrange(1, length), account, "resident", text, text.startswith("RT ")

    for day in range(14):
        yield from residents(day * DAY, DAY, [" and ".join(pick.sample(SMALL_TALK, 2)) for _ in range(200)])
    for start, (name, words) in STORIES.items():
        reports = [f"{name}: {one}, {other}" for one, other in combinations(words.split(), 2)]
        yield from residents(start, 3 * HOUR, reports)
    for number, slogan in enumerate(SLOGANS):
        start = number * 40 * HOUR + 9 * HOUR
        # The third is posted by the party and the ring within one minute.
        delay = 0 if number == 2 else 4
        yield start, "renewal_party", "party", slogan, False
        yield from ((start + delay, account, "anonymous", f"{slogan} #WakeUp", False) for account in RING)
        yield from residents(start + HOUR, DAY, [slogan] * (14 - 2 * number))
    for start, news in zip((9 * DAY + 12 * HOUR, 2 * DAY + 8 * HOUR, 4 * DAY), NEWS, strict=True):
        yield start, "alder_gazette", "press", news, False
        yield from residents(start, 5 * HOUR, [news] * 5 + [f"RT @alder_gazette: {news}"] * 25)
    yield from residents(8 * DAY, DAY, [f"RT @weather_wire: {WIRE}"] * 12)
    yield from residents(9 * DAY, DAY, [WIRE] * 15)
    yield 14 * HOUR, "alder_gazette", "press", f"False: {SLOGANS[0]}", False


if __name__ == "__main__":
    with Path("posts.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["date", "author", "account_type", "text", "is_retweet"])
        for minute, *cells in sorted(generated_rows(random.Random(1))):
            writer.writerow([f"{START + timedelta(minutes=minute):%Y-%m-%d %H:%M}", *cells])
