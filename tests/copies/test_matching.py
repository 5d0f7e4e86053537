import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer import compiled
from streamer.copies.matching.attribution import MOST_PASSAGES
from streamer.copies.settings import TraceSettings
from streamer.copies.tracer import Tracer
from streamer.records import MAX_TEXT_CHARACTERS
from tests.support.posts import CURE, DAM, VOTE, gibberish, mutating_stream, post


def last_event(tracer, *texts):
    copies = tracer.process([post(number, text, number) for number, text in enumerate(texts)]).copies
    return next((event for event in copies if event.post_id == str(len(texts) - 1)), None)


def passages(event, text):
    return [(match.source_id, text[match.start : match.end]) for match in event.matches]


@pytest.mark.parametrize(
    ("copy", "kind"),
    [
        (DAM.upper() + "!!! https://example.org/x", "exact"),
        ("\u0336".join(DAM), "exact"),
        (DAM.replace("northern", "big").replace("three", "ten"), "near"),
        (DAM[:62] + "…", "near"),
        ("three villages must evacuate, the northern dam has cracked: the river authority confirmed tonight", "near"),
        (
            "The rivver authority confrimed tonight that the nothern dam has craked and three villages must evacuate",
            "near",
        ),
        (f"{DAM} xk29f qq7", "near"),
        (f"{gibberish(1, 40)} {DAM} {gibberish(2, 40)}", "partial"),
        *((DAM.replace(" ", symbol), "exact") for symbol in "👏_.-\u200b"),
        ("   ".join(map(" ".join, DAM.split())), "near"),
        (f"{DAM} Please RT @CNN @BBCWorld", "near"),
        (f"So sad RT @river_news: {DAM}", "repost"),
        (f"RT @river_news: {DAM[:70]}…", "repost"),
    ],
)
def test_kinds_of_copy(tracer, copy, kind):
    event = last_event(tracer, DAM, VOTE, copy)
    assert (event.kind, [match.source_id for match in event.matches]) == (kind, ["0"])


def test_a_stitched_post_has_a_match_for_each_source(tracer):
    text = f"{VOTE}. {DAM}"
    event = last_event(tracer, DAM, VOTE, text)
    assert (event.kind, passages(event, text)) == ("partial", [("1", VOTE), ("0", DAM)])


def test_swapped_paragraphs_are_one_copy(tracer):
    first, second = gibberish(1, 60), gibberish(2, 60)
    event = last_event(tracer, f"{first}\n\n{second}", f"{second}\n\n{first}")
    assert (event.kind, event.coverage, len(event.matches)) == ("near", 1.0, 1)


def test_two_long_posts_share_a_passage(tracer):
    source, copy = (f"{gibberish(seed, 900)} {CURE} {gibberish(-seed - 9, 700)}" for seed in (1, 2))
    (match,) = last_event(tracer, source, copy).matches
    assert copy[match.start : match.end] == source[match.source_start : match.source_end] == CURE


@pytest.mark.parametrize("model", ["multinomial", "idf", "bernoulli"])
def test_the_source_is_the_closest_wording_and_the_origin_the_earliest(store, model):
    edited = DAM.replace("northern", "southern hydroelectric").replace("three", "eleven")
    event = last_event(Tracer(store, TraceSettings(model=model)), DAM, edited, f"{edited} now", f"wow {edited}")
    assert [(match.source_id, match.origin_id) for match in event.matches] == [("1", "0")]
    assert event.matches[0].score > 0


@pytest.mark.parametrize(
    "text",
    [
        "北部大坝今晚出现裂缝，河流管理局要求下游三个村庄的居民立即撤离到高处",
        "河川管理局は今夜、北部のダムに亀裂が入り、三つの村の住民は直ちに避難する必要があると発表しました",
        "하천 관리청은 오늘 밤 북부 댐에 균열이 생겨 세 마을 주민이 즉시 대피해야 한다고 밝혔다",
        "กรมชลประทานยืนยันเมื่อคืนนี้ว่าเขื่อนทางตอนเหนือมีรอยร้าวและชาวบ้านสามหมู่บ้านต้องอพยพทันที",
        "ກົມຊົນລະປະທານຢືນຢັນໃນຄືນນີ້ວ່າເຂື່ອນທາງພາກເໜືອມີຮອຍແຕກແລະປະຊາຊົນສາມບ້ານຕ້ອງອົບພະຍົບທັນທີ",
        "អាជ្ញាធរទន្លេបានបញ្ជាក់នៅយប់នេះថាទំនប់ភាគខាងជើងបានប្រេះហើយអ្នកភូមិទាំងបីត្រូវជម្លៀសខ្លួនជាបន្ទាន់",
        "မြောက်ပိုင်းရေကာတာအက်ကွဲနေပြီဖြစ်သဖြင့်ကျေးရွာသုံးရွာမှပြည်သူများချက်ချင်းရွှေ့ပြောင်းရမည်ဟုအာဏာပိုင်များကယနေ့ညအတည်ပြုခဲ့သည်",
        "BBC报道 the northern dam 今晚出现裂缝，하천 관리청은 要求 three villages 立即撤离",
    ],
)
def test_scripts_without_spaces(tracer, text):
    middle = len(text) // 2
    event = last_event(tracer, text, VOTE, f"{text[2:middle]}{text[middle + 1 :]} {gibberish(1, 3)}")
    assert [match.source_id for match in event.matches] == ["0"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "😂😂😂 🔥🔥 🇺🇸🇺🇸🇬🇧🇫🇷",
        "https://example.org/a-long-article-about-many-different-things-in-the-world",
        "@alpha @bravo @charlie @delta @echo @foxtrot @golf @hotel",
        "[removed]",
        "[deleted]",
        "Good morning everyone, have a wonderful day!",
        "Happy birthday my dear friend, best wishes",
        "Всем доброе утро и хорошего дня, друзья!",
        "祝大家新年快乐，万事如意",
        "Guten Morgen zusammen, ich wünsche euch einen schönen Tag",
        "おはようございます。今日もよろしくお願いします",
        "u/alice_smith u/bobby_tables u/carol_jones u/david_davies",
        "spam " * 50,
        "哈" * 50,
    ],
)
def test_never_a_copy(tracer, text):
    assert last_event(tracer, text, text) is None


@pytest.mark.parametrize(
    "phrase", ["at the end of the day it is", "my thoughts and prayers go out to all the victims and their families"]
)
def test_a_stock_phrase_in_different_posts_is_not_a_copy(tracer, phrase):
    assert last_event(tracer, f"{gibberish(1, 7)} {phrase}", f"{phrase} {gibberish(2, 7)}") is None


def test_a_condolence_is_not_a_copy_for_naming_the_same_event(tracer):
    formula = "thoughts and prayers go out to all those affected by the Valencia storm"
    assert last_event(tracer, f"My {formula}. Keep warm", f"Our {formula}, and we have opened the hall") is None


@pytest.mark.parametrize(
    "texts",
    [
        ["BREAKING: State of Emergency Declared!"] * 2,
        ["BREAKING: State of Emergency Declared!", "BREAKING: State of emergency declared for Portsend"],
        [
            "Police: active shooter reported, multiple injured",
            "Police: active shooter reported, multiple injured at mall",
        ],
        [
            "Lost my bag and I have been on hold for over two hours now, useless",
            "Wedding is tomorrow, I have been on hold for over two hours now trying to rebook",
        ],
        ["This is the worst customer service I have ever experienced", "Wow, worst customer service I have ever had"],
        [
            "So tired of hearing about this dumb referendum",
            "alright im getting so tired of hearing about this referendum",
        ],
    ],
)
def test_stock_headlines_and_turns_of_phrase_are_no_copies(tracer, texts):
    assert last_event(tracer, *texts) is None


def test_a_short_headline_of_its_own_is_a_copy(tracer):
    headline = "Otters invade municipal swimming pool"
    assert last_event(tracer, headline, f"BREAKING: {headline} #news").kind == "near"


def reworded(text, seed):
    """But for its ends, two words in five are replaced and the rest are shuffled in blocks."""
    pick, words = random.Random(seed), text.split()
    rest = [gibberish(pick.random(), 1) if pick.random() < 0.4 else word for word in words[10:-3]]
    blocks = [pick.sample(block, len(block)) for at in range(0, len(rest), 8) if (block := rest[at : at + 8])]
    return " ".join([*words[:10], *(word for block in blocks for word in block), *words[-3:]])


@pytest.mark.parametrize("seed", range(5))
def test_a_reworded_passage_of_a_long_text_is_one_match_and_scraps_are_none(tracer, seed):
    passage, scrap = gibberish(f"passage {seed}", 120), gibberish("scrap", 8)
    source = f"{scrap} {gibberish(1, 200)} {passage} {gibberish(2, 200)}"
    text = f"{gibberish(3, 150)} {reworded(passage, seed)} {gibberish(4, 150)} {scrap}"
    (match,) = last_event(tracer, source, text).matches
    assert text[match.start : match.end] == reworded(passage, seed)
    assert source[match.source_start : match.source_end] == passage


def test_boilerplate_on_the_ignore_list_is_passed_over(store, tmp_path):
    footer = "I am a bot, and this action was performed automatically. Please contact the moderators with any questions"
    (tmp_path / "ignore.txt").write_text(f"{footer.upper()}\n\n")
    tracer = Tracer(store, TraceSettings(ignore=tmp_path / "ignore.txt"))
    copies = tracer.process(
        [post(1, f"{DAM}. {footer}"), post(2, f"{VOTE}. {footer}"), post(3, f"{footer} {DAM}")]
    ).copies
    assert [(event.post_id, event.kind, event.matches[0].start) for event in copies] == [
        ("3", "exact", len(footer) + 1)
    ]


@given(st.text(max_size=12), st.randoms(use_true_random=False))
def test_offsets_hold_whatever_folding_does_to_the_length(new_store, prefix, pick):
    forms = {"f": ["f", "𝐟"], "i": ["i", "i\u0307\u0301", "ⓘ"], "e": ["e", "e\u200b", "🅴", "é"], "st": ["ﬆ"]}
    disguised = "".join(pick.choice(forms.get(c, [c])) for c in DAM[:-1].replace("st", "ﬆ")) + DAM[-1]
    text = f"{prefix} {gibberish(1, 2)} 👩‍👩‍👧 ﬃ {disguised} {gibberish(2, 2)}"
    (match,) = last_event(Tracer(new_store()), f"ẞﬁ ㍿ {DAM}", text).matches
    assert text[match.start : match.end] == disguised
    assert (match.source_start, match.source_end) == (5, 5 + len(DAM))


def test_the_worst_texts_within_the_limits_give_bounded_events(tracer):
    sources = [gibberish(seed, 15) for seed in range(700)]
    patchwork = " ".join(f"{text} 1 2 3 4 5 6" for text in sources)[:MAX_TEXT_CHARACTERS]
    few_words = " ".join(random.Random(1).choices(gibberish(1, 6).split(), k=12_000))
    event = last_event(tracer, "word " * 20_000, "word " * 19_999, few_words, few_words[8:], *sources, patchwork)
    assert len(event.matches) == MOST_PASSAGES
    assert tracer.store.counts()["cap_passages"] == 1


def test_plain_python_and_machine_code_agree(new_store, monkeypatch):
    posts = [
        *mutating_stream(random.Random(5), 14),
        post("x", "Тоny's 𝐯4ccine กรมชลประทาน 北部 " + DAM),
        post("y", DAM[9:], 9),
    ]
    from_machine_code = Tracer(new_store()).process(posts).copies
    monkeypatch.setattr(compiled, "_runner", compiled._Runner())
    monkeypatch.setattr(compiled, "_PATIENCE_SECONDS", float("inf"))
    monkeypatch.setattr(compiled.machine_code, "saved", lambda *_: None)
    assert Tracer(new_store()).process(posts).copies == from_machine_code != []
    assert compiled._runner.interpreted_seconds > 0


def test_a_search_finds_the_origin_and_stores_nothing(tracer):
    tracer.process([post(1, DAM), post(2, f"wow {DAM} unbelievable", 5), post(3, VOTE)])
    before = tracer.store.state()
    assert [(m.source_id, m.origin_id) for m in tracer.search(f"wow {DAM} unbelievable {VOTE}")] == [
        ("2", "1"),
        ("3", "3"),
    ]
    assert [match.source_id for match in tracer.search(VOTE)] == ["3"]
    assert tracer.search(CURE) == tracer.search("") == []
    assert tracer.store.state() == before
