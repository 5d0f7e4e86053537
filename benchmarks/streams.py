"""Posts to measure on: a user's file, or a generated stream; and copies planted in either, with the right answers."""

import gzip
import json
import random
import re
from itertools import accumulate
from pathlib import Path

START_SECONDS = 1_709_251_200
_LOOKALIKES = str.maketrans("aeopcxi", "аеорсхі")


def read_posts(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def write_posts(path, posts):
    Path(path).write_text("".join(json.dumps(post, ensure_ascii=False) + "\n" for post in posts), encoding="utf-8")
    return path


def generated(count, words=14, copied=0.3, seed=1):
    """Invented words with Zipf's frequencies. A share of the posts are edited copies of recent ones."""
    pick = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bcdfghjklmnprstvwz" for vowel in "aeiou"]
    vocabulary = [
        "".join(pick.choices(syllables, k=min(1 + len(str(rank)) // 2 + rank % 2, 4))) for rank in range(60_000)
    ]
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(vocabulary))))
    texts = []
    for _ in range(count):
        if texts and pick.random() < copied:
            source = pick.choice(texts[-2000:]).split()
            texts.append(pick.choice([_verbatim, _decorated, _reworded, _misspelled])(pick, source, vocabulary))
        else:
            texts.append(
                " ".join(pick.choices(vocabulary, cum_weights=weights, k=pick.randint(words // 2, words * 3 // 2)))
            )
    return as_posts(pick, texts)


def as_posts(pick, texts):
    return [
        {"id": str(number), "author": f"u{pick.randrange(5000)}", "created_at": START_SECONDS + number, "text": text}
        for number, text in enumerate(texts)
    ]


def planted(posts, originals, seed=1):
    """Unrelated texts from these posts with edited copies of a third of them, and each copy's original."""
    pick = random.Random(seed)
    texts = _unrelated([post["text"] for post in pick.sample(posts, min(len(posts), 10 * originals))])[:originals]
    vocabulary = [word for text in texts[:2000] for word in text.split()]
    edits = [_verbatim, _decorated, _cut, _reworded, _reordered, _misspelled, _disguised, _embedded]
    long_enough = [number for number, text in enumerate(texts) if len(text.split()) >= 12]
    sources = pick.sample(long_enough, min(len(long_enough), len(texts) // 3))
    copies = [edits[turn % len(edits)](pick, texts[source].split(), vocabulary) for turn, source in enumerate(sources)]
    return as_posts(pick, texts + copies), {str(len(texts) + turn): str(source) for turn, source in enumerate(sources)}


def f1(links, truth):
    """Of (copy, source) pairs."""
    right = sum(truth.get(copy) == source for copy, source in set(links))
    return 2 * right / (len(set(links)) + len(truth))


def _unrelated(texts):
    """Those that share no run of four words with an earlier one, without their links and mentions."""
    seen, kept = set(), []
    for text in (re.sub(r"https?://\S+|@\w+", "", text) for text in texts):
        words = re.findall(r"\w+", text.lower())
        runs = {tuple(words[at : at + 4]) for at in range(len(words) - 3)}
        if runs and len(runs & seen) <= len(runs) // 50:
            kept.append(text)
        seen |= runs
    return kept


def _verbatim(pick, words, vocabulary):
    return " ".join(words)


def _decorated(pick, words, vocabulary):
    return f"{pick.choice(vocabulary)} {' '.join(words)} #{pick.choice(vocabulary)} https://example.org/{pick.getrandbits(32):x}"


def _cut(pick, words, vocabulary):
    return " ".join(words[: len(words) * 7 // 10]) + "…"


def _reworded(pick, words, vocabulary):
    return " ".join(pick.choice(vocabulary) if pick.random() < 0.12 else word for word in words)


def _reordered(pick, words, vocabulary):
    middle = pick.randrange(len(words) // 3, 2 * len(words) // 3)
    return " ".join(words[middle:] + words[:middle])


def _misspelled(pick, words, vocabulary):
    return " ".join(word[:2] + word[3:] if len(word) > 4 and pick.random() < 0.3 else word for word in words)


def _disguised(pick, words, vocabulary):
    return "".join(letter.translate(_LOOKALIKES) if pick.random() < 0.4 else letter for letter in " ".join(words))


def _embedded(pick, words, vocabulary):
    return " ".join([*pick.choices(vocabulary, k=30), *words, *pick.choices(vocabulary, k=30)])
