"""Forms that an app fills in, such as game scores and check-ins. They look like campaigns, but nobody copied them."""

import re

from streamer.compiled import Ints, step
from streamer.copies.matching.lexicon import FROM_AN_APP, STOCK_NEWS
from streamer.store.rows import CascadeRow
from streamer.text.folding import CAPITALISED, NUMERAL, SPELLING, TAGGED, TRAITS

_LONGEST_FORM = 60  # words
_FEWEST_FILLINGS = 2

# Their blanks are often mentions and links, which are no words, so that all their fillings are one wording.
_KNOWN_FORMS = re.compile(
    r"""
    ^I['’]m\ at\ (?-i:[^a-z]).{0,100}(\([^()]+\)|\ w/\ .+|\ in\ (?-i:[^a-z])[^.!?]{0,50})\W*(\[pic\]:\ )?(http\S+)?$
    | ^I?\ ?(just\ )?checked[- ]in\ (at|to)\ (?-i:[^a-z])
    | \bmayor\ of\ .+\ on\ @foursquare | \bbadge\ on\ @\w
    | \b(\d+|no|one)\ (new\ )?unfollowers?\b | \bunfollowed\b.{0,20}\ me\b.*\b(automatically|past\ (day|week))
    | ^my\ week\ on\ twitter\b | ^thanks\ for\ the\ (retweets|recent\ follow)\b.*\b(insight|via|want\ this)\b
    | ^I\ (liked|added|favorited)\ a\ (video\ to\ a\ )?@YouTube\ (video|playlist)
    | ^(I\ |just\ )posted\ (a|\d+)\ (new\ )?(photo|video)s?\ (@|http|(to|on)\ Facebook)
    | \bdaily\ is\ out! | \bis\ now\ trending\ in\b | \#gameinsight\b | ^wordle\ [\d,.]+\ [\dX]/6
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_template(cascade: CascadeRow, passage: str) -> bool:
    """Whether most of a cascade's later wordings fill in its first, or its passage is a well-known form."""
    mostly_filled = cascade.filled >= _FEWEST_FILLINGS and 2 * cascade.filled >= cascade.wordings - 1
    return mostly_filled or bool(_KNOWN_FORMS.search(passage[:500]))


@step
def _own_words(words: Ints, others: Ints) -> tuple[int, int, int, int]:
    """Of the words that the other text lacks, hashtags aside: numbers, names, the rest, and numbers inside it."""
    numbers = names = rest = inner_numbers = 0
    for at in range(len(words)):
        shared = False
        for other in range(len(others)):
            shared |= others[other, SPELLING] == words[at, SPELLING]
        if words[at, TRAITS] & TAGGED:
            continue
        if shared:
            inner_numbers = numbers
        elif words[at, TRAITS] & NUMERAL:
            numbers += 1
        elif words[at, TRAITS] & CAPITALISED:
            names += 1
        else:
            rest += 1
    return numbers, names, rest, inner_numbers


@step
def _count(words: Ints, trait: int) -> int:
    count = 0
    for at in range(len(words)):
        count += words[at, TRAITS] & trait != 0
    return count


@step
def fills_in(copy: Ints, source: Ints) -> bool:
    """Whether two texts differ mostly by numbers and names, each having its own.

    A rumour's figure changes too, as do a form letter's names and the numbers that spam ends with. So without the
    words of an app it takes two numbers inside the text.
    """
    app_words = _count(copy, FROM_AN_APP) if max(len(copy), len(source)) <= _LONGEST_FORM else -1
    if app_words < 0 or not (app_words or _count(copy, NUMERAL) > 1) or _count(copy, STOCK_NEWS) > 1:
        return False
    numbers, names, rest, inner_numbers = _own_words(copy, source)
    their_numbers, their_names, their_rest, their_inner_numbers = _own_words(source, copy)
    blanks = min(numbers + names, their_numbers + their_names)
    if blanks < max(1, min(rest, their_rest)):
        return False
    if app_words:
        return app_words > 1 or min(numbers, their_numbers) > 0
    return min(inner_numbers, their_inner_numbers) > 1
