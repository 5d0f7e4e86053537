"""The networks of a fixed interval."""

from collections import Counter
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from streamer.copies.settings import CoordinationSettings
from streamer.copies.tracer import Tracer
from streamer.groups.activity import read_activity
from streamer.groups.network import Network, coordination_network
from streamer.records import Delete
from tests.support.posts import gibberish, post


@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 3), st.integers(0, 200), st.booleans()), max_size=40),
    st.integers(1, 3),
)
def test_weights_are_those_of_comparing_every_two_posts(new_store, rows, least):
    tracer = Tracer(new_store())
    tracer.process(
        [post(n, gibberish(text), at, author, shared=shared) for n, (author, text, at, shared) in enumerate(rows)]
    )
    for signal in "passage", "repost":
        chosen = sorted(row for row in rows if row[3] == (signal == "repost"))
        shared = {(a[0], b[0], a[1]) for a, b in combinations(chosen, 2) if a[1] == b[1] and abs(a[2] - b[2]) <= 60}
        weights = Counter(one[:2] for one in shared if one[0] != one[1])
        edges = coordination_network(tracer.store, CoordinationSettings(coordination_weight=least), signal)
        assert {(e.source, e.target): e.weight for e in edges} == {p: n for p, n in weights.items() if n >= least}
        assert [edge.weight for edge in edges] == sorted((edge.weight for edge in edges), reverse=True)


def test_an_edge_outlives_its_examples_until_it_is_too_light(tracer):
    tracer.process([post(f"{name}{n}", gibberish(n), 600 * n, name) for n in range(6) for name in ("ana", "bo")])
    network = Network(tracer.store, read_activity(tracer.store), "passage", CoordinationSettings())
    tracer.process([Delete(f"ana{n}") for n in range(3)])
    (edge,) = network.edges()
    assert (edge.weight, edge.example_ids) == (3, [(f"ana{n}", f"bo{n}") for n in (3, 4, 5)])
    assert [edge] == coordination_network(tracer.store)
    tracer.process([Delete("bo3"), Delete("bo4")])
    assert list(network.edges()) == []
