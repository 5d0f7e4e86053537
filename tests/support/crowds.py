"""Generated crowds that raise alerts."""

import random

from tests.support.posts import gibberish, post


def crowd(text, accounts=16, name="a", second=0, **fields):
    """One post each, a second apart."""
    return [post(f"{name}{at}", text, second + at, f"{name}_{at}", **fields) for at in range(accounts)]


def ring(accounts=6, links=10):
    """Accounts that share each of some links within a minute, among strangers' posts."""
    pick = random.Random(0)
    strangers = [post(f"s{at}", gibberish(at, 3), pick.randrange(30_000), f"stranger{at % 150}") for at in range(400)]
    return strangers + [
        post(f"r{link}-{at}", f"https://ring.example/{link}", 3000 * link + pick.randrange(40), f"ring{at}")
        for link in range(links)
        for at in range(accounts)
    ]
