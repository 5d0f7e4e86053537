"""A deletion may name a post or an author by a second name."""

import uuid
from itertools import permutations

import pytest
from msgspec.structs import replace

from streamer.copies.tracer import Tracer
from streamer.records import Delete, DeleteAuthor
from streamer.store.rows import Alias, PostRow
from streamer.times import DAY, SECOND
from tests.support.posts import CURE, DAM, START, post
from tests.support.stores import contents

ORIGINAL = replace(post(1, DAM), alias="first", author="ann", author_alias="42")
EDIT = replace(ORIGINAL, text=f"{DAM} today", edited_at=START + 60 * SECOND, alias="second")
BYSTANDER = replace(post(2, CURE), author="bob", author_alias="43")


def stored(tracer, kind):
    return [row for _, row in tracer.store.view().posts.scan() if isinstance(row, kind)]


@pytest.mark.parametrize("deletion", [Delete("1"), Delete("first"), Delete("second"), DeleteAuthor("42")])
def test_any_name_deletes_in_any_order_on_any_tracer(new_store, deletion):
    for records in permutations([ORIGINAL, EDIT, deletion]):
        for batches in [records], [[record] for record in records]:
            namespace = uuid.uuid4().hex
            for batch in [[BYSTANDER], *batches, [ORIGINAL]]:
                tracer = Tracer(new_store(namespace=namespace))
                tracer.process(batch)
            assert ([row.id for row in stored(tracer, PostRow)], stored(tracer, Alias)) == (["2"], []), batches


def test_aliases_expire_with_their_post(new_store):
    tracer = Tracer(new_store(retention="1d"))
    tracer.process([ORIGINAL, EDIT])
    assert len(stored(tracer, Alias)) == 2
    tracer.sweep(START + 3 * DAY)
    assert stored(tracer, Alias) == []


@pytest.mark.parametrize("changes", [{"author": "ann_renamed"}, {"author_alias": None}])
def test_an_account_is_deleted_by_its_number_after_an_edit_that_names_it_otherwise(tracer, changes):
    for record in ORIGINAL, replace(EDIT, **changes), DeleteAuthor("42"):
        tracer.process([record])
    assert stored(tracer, PostRow) == []
    assert not [name for name in contents(tracer.store) if name.endswith(b"authors")]
