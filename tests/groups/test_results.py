"""Groups in the results of a job on files."""

import networkx
import pandas as pd

import streamer
from tests.support import commands
from tests.support.posts import DAM, VOTE


def test_run_writes_the_groups_as_tables_and_graphs_and_says_so(village, tmp_path):
    out, posts = tmp_path / "results", commands.write_records(tmp_path / "posts.jsonl", village.posts)
    summary = commands.streamer("run", posts, "--out", out).stderr
    groups, members, behind, authors = (
        pd.read_csv(out / f"{name}.csv", dtype={"group_id": str})
        for name in ("groups", "group_members", "group_posts", "authors")
    )
    assert "13 accounts act together more than chance, in 2 groups" in summary
    assert [set(members.author[members.group_id == one]) for one in groups.group_id] == list(map(set, village.teams))
    assert groups.accounts.tolist() == [8, 5] and [one.split()[0] for one in groups.signals] == ["link", "passage"]
    assert ".example/" in groups.pushed[0] and "utm_" not in groups.pushed[0]

    by_group = behind.groupby("group_id", sort=False)
    assert (by_group.size() - by_group.burst.nunique()).tolist() == groups.observed.tolist()
    assert by_group.created_at.min().tolist() == groups.first_at.tolist()
    assert behind.groupby("author").size().to_dict() == dict(zip(members.author, members.posts, strict=True))
    assert set(groups.example_ids[0].split()) <= set(behind.post_id)

    ids = dict(zip(members.author, members.group_id, strict=True))
    assert authors.dropna(subset="group_id").set_index("author").group_id.to_dict() == ids
    for graph in networkx.read_graphml(out / "groups.graphml"), networkx.read_gexf(out / "groups.gexf"):
        assert dict(graph.nodes(data="group_id")) == ids
        assert all(tie["group_id"] == ids[one] and tie["surprise"] > 0 for one, _, tie in graph.edges(data=True))
        assert {tie["signal"].split()[-1] for *_, tie in graph.edges(data=True)} >= {"link", "passage"}
    pasters = networkx.read_graphml(out / "accounts.graphml").subgraph(village.teams[1])
    assert set(dict(pasters.nodes(data="group_id")).values()) == {groups.group_id[1]}
    assert all(edge["signal"] == "passage" and edge["surprise"] > 0 for *_, edge in pasters.edges(data=True))

    assert [group.group_id for group in streamer.find_groups(posts)] == groups.group_id.tolist()


def test_an_index_gives_its_groups(village):
    with streamer.Index() as index:
        index.add(*village.posts)
        assert [set(group.authors) for group in index.groups()] == list(map(set, village.teams))


def test_two_accounts_that_only_reposted_together_are_shown_apart_from_those_that_posted(tmp_path):
    rows = [
        f"{name},2024-03-0{day} 10:00:0{lag},{text},1"
        for day, text in ((1, DAM), (2, VOTE))
        for name, lag in (("ana", 0), ("bo", 5))
    ]
    (tmp_path / "posts.csv").write_text("\n".join(["author,date,text,is_retweet", *rows]))
    summary = commands.streamer("run", tmp_path / "posts.csv", "--out", tmp_path / "out").stderr
    tables = {name: pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("co_reposts", "accounts", "groups")}
    assert tables["co_reposts"][["author", "other_author", "weight"]].values.tolist() == [["ana", "bo", 2]]
    assert tables["accounts"].empty and tables["groups"].empty
    assert "ana and bo reposted the same post within 60s of each other twice" in summary
