import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.errors import UsageError
from streamer.records import Delete, DeleteAuthor, Post
from streamer.topics.finder import find_topics, standing_posts
from streamer.topics.settings import TopicSettings
from tests.support.commands import json_lines, streamer, write_records
from tests.support.stories import BLAST, DAM, EVERYDAY, RACE, STRIKE, Writer, in_order


def ids(posts):
    return {post.id for post in posts}


def assert_found(topics, *stories):
    assert len(topics) == len(stories)
    for topic, story in zip(topics, stories, strict=True):
        assert len(ids(story) & set(topic.post_ids)) >= 0.9 * max(len(story), topic.size)


@pytest.mark.parametrize("model", ["linear", "quadratic"])
def test_large_and_small_stories_come_out_of_chatter(write, model):
    dam, strike = write.story(DAM, 300), write.story(STRIKE, 30)
    topics = find_topics(in_order(dam, strike, write.chatter(2000)), TopicSettings(topic_model=model))
    assert_found(topics, dam, strike)
    assert set(topics[0].terms[:8]) == set(DAM)
    assert set(topics[1].example_ids) <= ids(strike)
    assert topics[1].distinct_authors == len({post.author for post in strike if post.id in topics[1].post_ids})


@pytest.mark.parametrize("model", ["linear", "quadratic"])
@pytest.mark.parametrize("matrix", ["log-product", "product"])
def test_kawatanis_own_matrices_cluster_long_texts(write, model, matrix):
    def articles(subject, number):
        return write.posts((". ".join(write.texts(12, subject)) for _ in range(number)), name=subject[0])

    stories = articles(DAM, 30), articles(STRIKE, 20), articles(RACE, 10)
    assert_found(find_topics(in_order(*stories), TopicSettings(topic_model=model, topic_matrix=matrix)), *stories)


def test_a_story_that_fills_the_window_is_one_topic(write):
    story = write.story(DAM, 400, always=["hurricane"])
    assert_found(find_topics(story), story)


@pytest.mark.parametrize("texts", [[], [""], ["🔥", "@ana"] * 9, ["dam breach", "river"], ["the dam has broken"] * 500])
def test_an_empty_tiny_or_single_text_window_has_no_topics(write, texts):
    assert find_topics(write.posts(texts)) == []


def test_one_shared_everyday_word_makes_no_topic(write):
    assert find_topics(write.posts(write.texts(80, always=["love"])) + write.chatter(3000)) == []


def test_a_pasted_text_cannot_fake_a_topic_and_counts_once_in_a_real_one(write):
    def campaign(words):
        edited = ([*write.pick.sample(words, len(words) - 1), write.pick.choice(EVERYDAY)] for _ in range(300))
        return write.posts(f"@fan{number} {' '.join(text)} https://t.co/{number}" for number, text in enumerate(edited))

    dam, pasted = write.story(DAM, 40), campaign([*DAM, "reservoir", "concrete"])
    (topic,) = find_topics(in_order(dam, pasted, campaign(STRIKE + BLAST), write.chatter(1000)))
    assert topic.size >= 335
    assert topic.distinct_texts <= 43


def test_a_large_topic_is_divided_into_its_angles(write):
    always = ["boston", "copley", "boylston"]
    race, blast = write.story(RACE, 70, always=always), write.story([*BLAST, "police", "cordon"], 50, always=always)
    posts = in_order(race, blast, write.story(always, 80), write.chatter(1000))
    (topic,) = find_topics(posts)
    assert_found(topic.subtopics, race, blast)
    assert find_topics(posts, TopicSettings(topic_depth=0))[0].subtopics == []


@pytest.mark.parametrize("queries", [["#TownHall"], ["vote town hall"], ["vote", "#TownHall", "council"]])
def test_the_words_that_a_file_was_collected_by_are_background(write, queries):
    dam, strike = write.story(DAM, 100), write.story(STRIKE, 30)
    posts = dam + strike + write.chatter(1000)
    topics = find_topics([replace(post, text=f"{post.text} {write.pick.choice(queries)}") for post in posts])
    assert_found(topics, dam, strike)
    assert set(topics[0].terms[:8]) == set(DAM)


def test_a_crisis_alone_keeps_its_name(write):
    story = write.story(DAM, 170, always=["alder"]) + write.story(DAM, 30)
    (topic,) = find_topics(story)
    assert topic.terms[0] == "alder"


def test_one_account_makes_no_topic_but_in_its_own_archive(write):
    chatter, alone = write.chatter(500), [replace(post, author="loud") for post in write.story(DAM, 30)]
    assert find_topics(chatter + alone) == []
    assert_found(find_topics([replace(post, author="loud") for post in chatter] + alone), alone)


def test_terms_above_the_frequency_cut_off_are_ignored(write):
    posts = (
        write.story(DAM, 100, always=["sponsored"]) + write.story(STRIKE, 60, always=["sponsored"]) + write.chatter(60)
    )
    assert "sponsored" in find_topics(posts)[0].terms
    cut = find_topics(posts, TopicSettings(topic_max_share=0.6))
    assert [set(topic.terms[:8]) for topic in cut] == [set(DAM), set(STRIKE)]


@pytest.mark.parametrize(
    ("subject", "letters"),
    [
        (["地震", "救援", "震级", "伤亡", "倒塌", "灾区"], range(0x5000, 0x5800)),
        (["น้ำท่วม", "กรุงเทพ", "อพยพ", "เขื่อนแตก", "พายุฝน", "ระดับน้ำ"], range(0xE01, 0xE2E)),
        (["지진", "구조대", "대피소", "붕괴", "규모", "포항"], range(0xB000, 0xB800)),
    ],
)
def test_scripts_without_spaces_give_topics_with_readable_terms(write, subject, letters):
    def text(words):
        noise = ["".join(map(chr, write.pick.sample(letters, 2))) for _ in range(4)]
        return "".join(write.pick.sample(words + noise, len(words) + len(noise)))

    story = write.posts(text(write.pick.sample(subject, 3)) for _ in range(60))
    topics = find_topics(story + write.posts(text([]) for _ in range(600)))
    assert_found(topics, story)
    assert len(set(topics[0].terms) & set(subject)) >= 4


def test_chinese_terms_are_whole_words_that_some_post_has(write):
    def noise(length):
        return "".join(map(chr, write.pick.sample(range(0x5000, 0x5800), length)))

    # 纱照 overlaps both 照片 and 照相, and the pairs 社婚 and 照限 always come with it but lie between words.
    phrases = ["影社婚纱照限时", "照片", "照相机"]
    story = write.posts(noise(3).join(write.pick.sample(phrases, 3)) + noise(6) for _ in range(30))
    others = write.posts(noise(5) + word + noise(5) for word in ["影社", "婚纱照", "限时"] * 12)
    (topic,) = find_topics(story + others + write.posts(noise(12) for _ in range(600)))
    assert set(topic.terms[:5]) == {"影社", "婚纱照", "限时", "照片", "照相机"}


@given(
    st.lists(st.lists(st.sampled_from([*DAM, *STRIKE[:4], ".", "the", "地震"]), max_size=7).map(" ".join), max_size=70),
    st.sampled_from(["linear", "quadratic"]),
    st.sampled_from(["frequency", "log-product", "product"]),
    st.sampled_from([2, 5]),
    st.sampled_from([0.3, 1]),
)
def test_any_window_gives_the_same_disjoint_topics_in_any_order(texts, model, matrix, least, share):
    posts = Writer().posts(texts)
    settings = TopicSettings(topic_model=model, topic_matrix=matrix, topic_min_texts=least, topic_max_share=share)
    topics = find_topics(posts, settings)
    assert topics == find_topics(posts[::-1], settings)
    members = [post_id for topic in topics for post_id in topic.post_ids]
    assert len(members) == len(set(members))
    assert all(topic.terms and least <= topic.distinct_texts <= topic.size for topic in topics)


def test_deletions_and_edits_decide_which_posts_stand():
    kept, edit = Post("1", "kept"), Post("2", "new", edited_at=5)
    records = [Delete("3"), kept, kept, edit, Post("2", "old"), Post("3", "gone"), Post("4", "gone", author="cy")]
    assert standing_posts([*records, DeleteAuthor("cy")]) == [kept, edit]


def test_the_command_prints_one_topic_a_line(write, tmp_path):
    dam = write.story(DAM, 30)
    done = streamer("topics", write_records(tmp_path / "posts.jsonl", [*dam, *write.chatter(300), Delete(dam[0].id)]))
    (topic,) = json_lines(done.stdout)
    assert set(topic["post_ids"]) == ids(dam[1:])
    assert "spillway" in topic["terms"]
    assert "Found 1 topic" in done.stderr


@pytest.mark.parametrize(
    "chosen",
    [
        {"topic_window": "soon"},
        {"topic_window": "1h", "topic_interval": "2h"},
        {"topic_burst": 1},
        {"topic_min_texts": 1},
    ],
)
def test_settings_that_cannot_work_are_refused(chosen):
    with pytest.raises(UsageError):
        TopicSettings(**chosen)
