"""The sparse code against the patent's formulas, written densely."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.topics.method import commonality
from streamer.topics.method.commonality import Members, common_entries, commonalities, profile
from streamer.topics.method.corpus import PAIR_WEIGHT, build_corpus
from streamer.topics.method.terms import Vocabulary
from streamer.topics.settings import TopicSettings

WORDS = ["dam", "river", "flood", "siren"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4)
documents = st.lists(
    st.lists(sentences, min_size=1, max_size=5),
    min_size=2,
    max_size=10,
    unique_by=lambda d: frozenset(w for s in d for w in s),
)
every_method = pytest.mark.parametrize(
    "settings",
    [
        TopicSettings(topic_model=model, topic_matrix=matrix)
        for model in ("linear", "quadratic")
        for matrix in ("frequency", "log-product", "product")
    ],
    ids=lambda settings: f"{settings.topic_model}-{settings.topic_matrix}",
)


def sparse(texts, settings):
    return build_corpus(Vocabulary().read([". ".join(map(" ".join, text)) for text in texts]), settings)[0]


def dense(texts, settings):
    """Each S = Σ d·dᵀ (claim 7), as its diagonal and then its upper triangle; and which entries are pairs."""
    order = sorted(WORDS, key=lambda word: Vocabulary().read([word]).terms[0])
    vectors = [np.array([[word in sentence for word in order] for sentence in text], float) for text in texts]
    matrices = [d.T @ d for d in vectors]
    rows = np.array([[*np.diag(s), *s[np.triu_indices(len(WORDS), 1)]] for s in matrices])
    is_pair = np.arange(rows.shape[1]) >= len(WORDS)
    used = rows.any(axis=0) & (~is_pair | (settings.topic_model == "quadratic"))
    return (np.sign(rows) if settings.topic_matrix == "frequency" else rows)[:, used], is_pair[used]


def dense_common(rows, matrix):
    """U (claim 8), and √U, T^A (claim 9) or Q^A (claim 10)."""
    u = np.count_nonzero(rows, axis=0)
    t = np.where(u > commonality.FREQUENCY_FLOOR, np.where(rows > 0, rows, 1).prod(axis=0), 0)
    common = {
        "frequency": np.sqrt(u) * (t > 0),
        "product": t / max(1, t.max()),
        "log-product": np.log(np.maximum(t, 1)),
    }
    return u, common[matrix]


def dense_distinctiveness(u, everywhere):
    """Claim 14. There are too few features here for any to be left out of the commonest."""
    ratios = np.maximum(u - 1, 0) / everywhere
    best = np.sort(ratios[u > commonality.FREQUENCY_FLOOR])[-commonality.MOST_DISTINCTIVE :]
    z = np.minimum(1, ratios / best.mean()) if len(best) else ratios
    return np.where(z >= commonality.MIN_DISTINCTIVENESS, z, 0)


def first_half(corpus):
    return Members.from_lists([np.arange(1 + len(corpus) // 2)])


@every_method
@given(documents)
def test_cooccurrence_and_frequency_matrices(settings, texts):
    corpus, (rows, _) = sparse(texts, settings), dense(texts, settings)
    assert corpus.matrix.toarray().tolist() == rows.tolist()
    assert corpus.frequencies.tolist() == np.count_nonzero(rows, axis=0).tolist()

    members = first_half(corpus)
    _, features, frequencies, common = common_entries(corpus, members, settings.topic_matrix)
    u, expected = dense_common(rows[members.texts], settings.topic_matrix)
    assert frequencies.tolist() == u[features].tolist()
    assert np.bincount(features, common, len(u)) == pytest.approx(expected, abs=1e-5)


@every_method
@given(documents)
def test_commonality_is_a_cosine_weighted_by_distinctiveness(settings, texts):
    corpus, (rows, is_pair) = sparse(texts, settings), dense(texts, settings)
    members = first_half(corpus)
    u, q = dense_common(rows[members.texts], settings.topic_matrix)
    weights, z = np.where(is_pair, PAIR_WEIGHT, 1), np.zeros(len(u))
    for kind in is_pair, ~is_pair:
        z[kind] = dense_distinctiveness(u[kind], np.count_nonzero(rows, axis=0)[kind])
    expected = rows @ (weights * z * q) / (np.sqrt((weights * z * q**2).sum()) or 1) / np.sqrt(rows**2 @ weights)

    near, values = commonalities(corpus, profile(corpus, members, settings.topic_matrix), 0)
    assert np.bincount(near.texts, values, len(rows)) == pytest.approx(expected, abs=1e-4)


def test_a_product_too_large_for_a_float_still_gives_commonalities():
    settings = TopicSettings(topic_matrix="product")
    corpus = sparse([[["dam", f"word{number}x"]] * 9 for number in range(800)], settings)
    members = Members.from_lists([corpus.texts])
    _, values = commonalities(corpus, profile(corpus, members, "product"), 0)
    assert values == pytest.approx(np.full(800, 0.5**0.5), abs=1e-4)
