from streamer.copies.cascades.reading import Cascades
from streamer.copies.settings import CoordinationSettings
from streamer.groups.network import MOST_PARTNERS, coordination_network
from streamer.records import Delete
from streamer.times import SECOND
from tests.support.members import cascade_members
from tests.support.posts import CURE, DAM, START, VOTE, final_events, gibberish, post, results


def only_cascade(tracer):
    (cascade,) = Cascades(tracer).listed()
    return cascade


def test_copies_repeats_and_reposts_are_counted_apart(tracer):
    tracer.process(
        [
            post(1, DAM, 0, "ana"),
            post(2, DAM, 10, "bo"),
            post(3, f"{DAM} right now", 20, "bo"),
            post(4, "", 30, "cy", repost_of="3"),
            post(5, f"RT @ana: {DAM}", 40, "di"),
        ]
    )
    cascade, reader = only_cascade(tracer), Cascades(tracer)
    assert (cascade.origin_id, cascade.size, cascade.authors, cascade.variants) == ("1", 5, 4, 2)
    assert (cascade.copies, cascade.repeats, cascade.reposts) == (1, 1, 2)
    tree = {m.post_id: m.match and m.match.source_id for m in cascade_members(tracer, cascade.cascade_id)}
    assert tree == {"1": None, "2": "1", "3": "1", "4": "3", "5": "1"}
    assert reader.sizes_at([cascade.cascade_id], [START + 15 * SECOND, START + 35 * SECOND]) == {
        cascade.cascade_id: [2, 4]
    }


def test_a_repost_that_comes_before_its_post_joins_it_when_it_arrives(tracer):
    assert tracer.process([post(2, "", 5, repost_of="1")]).copies == []
    (revision,) = tracer.process([post(1, "wow")]).revisions
    assert (revision.post_id, revision.kind, revision.matches[0].source_id) == ("2", "repost", "1")


def test_a_post_that_holds_two_texts_does_not_chain_them(tracer):
    one, other = gibberish(1, 16), gibberish(2, 16)
    tracer.process(
        [post(1, one, 1), post(2, other, 2), post(3, f"{one} {other}", 3), post(4, one, 4), post(5, other, 5)]
    )
    assert [members for (_, _, members), _ in results(tracer)[1]] == [["1", "3", "4"], ["2", "3", "5"]]


def test_every_copy_of_a_stitched_post_is_in_both_cascades(tracer):
    both = f"{DAM}. {VOTE}"
    stream = [post(1, DAM, 1), post(2, VOTE, 2), post(3, both, 3), post(4, both, 4), post(5, f"wow {both} omg", 5)]
    tracer.process([*stream, post(6, f"wow {both} omg", 6), post(7, "", 7, repost_of="3")])
    assert [members for (_, _, members), _ in results(tracer)[1]] == [
        ["1", "3", "4", "5", "6", "7"],
        ["2", "3", "4", "5", "6", "7"],
    ]
    pieces = [(m.source_id, m.origin_id, both[m.start : m.end]) for m in final_events(tracer)["4"].matches]
    assert pieces == [("3", "1", DAM), ("3", "2", VOTE)]


def test_the_earliest_post_does_not_chain_its_two_passages(tracer):
    tracer.process([post(1, f"{DAM}. {VOTE}", 1), post(2, DAM, 2), post(3, VOTE, 3)])
    assert {cascade.text.rstrip(".") for cascade in Cascades(tracer).listed()} == {DAM, VOTE}


def test_an_earlier_post_reroots_the_cascade_with_one_revision_and_the_same_id(tracer):
    tracer.process([post(number, DAM, number) for number in range(10, 200)])
    before = only_cascade(tracer)
    outcome = tracer.process([post(1, f"Breaking: {DAM}", 1)])
    assert [(event.post_id, event.revision) for event in outcome.revisions] == [("10", 1)]
    assert [(event.event, event.cascade_id, event.origin_id) for event in outcome.cascades] == [
        ("rerooted", before.cascade_id, "1")
    ]
    assert {event.matches[0].origin_id for event in final_events(tracer).values()} == {"1"}


def test_after_a_merge_the_old_id_still_resolves(tracer):
    words = gibberish(1, 22).split()
    head, tail = " ".join(words[:13]), " ".join(words[9:])
    tracer.process([post(2, head, 2), post(3, head, 3), post(4, tail, 4), post(5, tail, 5), post(6, tail, 6)])
    larger, smaller = Cascades(tracer).listed()
    tracer.process([post(1, " ".join(words), 1)])
    assert (only_cascade(tracer).cascade_id, only_cascade(tracer).size) == (larger.cascade_id, 6)
    assert Cascades(tracer).find(smaller.cascade_id) == only_cascade(tracer)


def test_deleting_the_origin_promotes_the_next_and_keeps_the_id(tracer):
    tracer.process([post(1, DAM, 1), post(2, f"wow {DAM}", 2), post(3, f"{DAM} omg", 3)])
    before = only_cascade(tracer)
    outcome = tracer.process([Delete("1")])
    assert (only_cascade(tracer).cascade_id, only_cascade(tracer).origin_id) == (before.cascade_id, "2")
    assert {event.post_id: [m.source_id for m in event.matches] for event in outcome.revisions} == {"2": [], "3": ["2"]}


def test_growth_is_announced_at_each_doubling(tracer):
    events = [event for number in range(9) for event in tracer.process([post(number, DAM, number)]).cascades]
    assert [(event.event, event.size) for event in events] == [("grew", 2), ("grew", 4), ("grew", 8)]


def test_a_hundred_thousand_copies_give_one_edge_each(tracer):
    edges = 0
    for start in range(0, 100_000, 25_000):
        copies = tracer.process([post(number, DAM, number) for number in range(start, start + 25_000)]).copies
        assert {match.source_id for event in copies for match in event.matches} == {"0"}
        edges += sum(len(event.matches) for event in copies)
    assert edges == only_cascade(tracer).copies == 99_999


def test_accounts_that_keep_posting_together_are_linked(tracer):
    posts = [
        post(f"{author}{turn}", text, 1000 * turn + delay, author)
        for turn, text in enumerate([DAM, VOTE, CURE])
        for author, delay in (("ana", 0), ("bo", 30), ("slow", 200))
    ]
    tracer.process(
        [
            *posts,
            post("once", DAM, 5, "once"),
            *(post(f"r{n}", "", 1000 * n + 1, "fan", repost_of=f"ana{n}") for n in range(3)),
        ]
    )
    (edge,) = coordination_network(tracer.store)
    assert (edge.source, edge.target, edge.weight, edge.lower_bound) == ("ana", "bo", 3, False)
    assert edge.example_ids == [("ana0", "bo0"), ("ana1", "bo1"), ("ana2", "bo2")]
    assert len(coordination_network(tracer.store, CoordinationSettings(coordination_interval="5m"))) == 3


def test_a_viral_text_makes_a_bounded_number_of_pairs_marked_as_lower_bounds(tracer):
    tracer.process([post(number, DAM, 0, f"account{number}") for number in range(400)])
    edges = coordination_network(tracer.store, CoordinationSettings(coordination_weight=1))
    assert 0 < len(edges) <= 400 * MOST_PARTNERS
    assert all(edge.lower_bound for edge in edges)
