"""A store that format 1 wrote must open, whole, in every later release."""

import gzip
from pathlib import Path

from streamer import Index, StoreSettings
from tests.support.posts import CURE, DAM, post

MIXED_SCRIPTS = "Северная плотина треснула, жителей трёх сёл эвакуируют 北部大坝出现裂缝"


def test_a_store_of_format_1_opens_and_goes_on(tmp_path):
    (tmp_path / "appendonly.aof").write_bytes(gzip.decompress(Path(__file__).with_name("format_1.aof.gz").read_bytes()))
    with Index(StoreSettings(data=tmp_path)) as index:
        assert [(entry.text, entry.label) for entry in index.watchlist.entries()] == [(CURE, "quack cure")]
        events = index.add(
            post(5, DAM, 5), post(6, MIXED_SCRIPTS, 6), post(7, f"{DAM} omg", 7), {"delete_author": "cy"}
        )
        copies = {
            event.post_id: (event.kind, event.matches[0].source_id)
            for event in events
            if getattr(event, "matches", None)
        }
        assert copies == {"6": ("exact", "4"), "7": ("near", "1")}
        assert [(cascade.origin_id, cascade.size) for cascade in index.cascades()] == [("1", 3), ("4", 2)]
