import uuid

import numpy as np
import pytest

from streamer.copies.tracer import Tracer
from streamer.store.entries import Entries, entries_near
from streamer.store.settings import StoreSettings
from streamer.store.store import Store
from tests.support.posts import DAM, gibberish, post


@pytest.mark.on_server_and_cluster
def test_entries_survive_growth_by_another_process_and_go_when_removed(new_store):
    namespace = uuid.uuid4().hex
    stores = [new_store(namespace=namespace, shards=2) for _ in range(3)]
    keys = stores[0].window_index.keys_of(np.random.default_rng(1).integers(-(2**63), 2**63, 60_000))
    entries = Entries(keys, *np.tile(np.arange(len(keys)), (2, 1)))
    for turn, part in enumerate(np.array_split(entries.wordings, 80)):
        stores[turn % 2].window_index.exchange(entries.at(part))
    index, gone = stores[2].window_index, entries.at(entries.wordings[::2])
    stores[2].transact(lambda transaction: transaction.other_writes.extend(index.removal(gone)))
    found = entries_near(keys, index.read(keys))
    assert (
        sorted(zip(found.wordings.tolist(), found.keys.tolist(), strict=True)) == list(enumerate(keys.tolist()))[1::2]
    )


def test_a_full_key_still_finds_its_earliest_and_its_latest_holders(tracer):
    texts = [f"{DAM} {gibberish(seed, 3)}" for seed in range(40)]
    tracer.process([post(number, text, number) for number, text in enumerate(texts)])
    assert tracer.store.counts()["cap_key_holders"] > 0
    assert [tracer.search(f"wow {text}")[0].source_id for text in (DAM, texts[-1])] == ["0", "39"]


def test_a_cluster_holds_equal_shares(cluster_nodes):
    store = Store(cluster_nodes[0].url, StoreSettings(namespace="spread"))
    Tracer(store).process([post(number, gibberish(number), number) for number in range(3000)])
    held = [sum(node.client.hlen(name) for name in node.client.scan_iter("spread:*:post")) for node in cluster_nodes]
    assert sum(held) == 3000
    assert max(held) < 1.2 * min(held)
