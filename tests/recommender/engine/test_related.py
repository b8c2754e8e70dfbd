from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from recommender.engine.collaborative import CollaborativeIndex
from recommender.engine.content import ContentIndex
from recommender.engine.related import SeedItem, compute_co_save_cosines, rank_related_items
from recommender.engine.scoring import DISCIPLINE_COUNT, HASH_BUCKET_COUNT
from recommender.engine.support import count_supported_pairs
from tests.recommender.engine.synthetic_corpus import ITEM_COUNT, ITEM_SUBJECTS, build_corpus

NO_SAVERS = np.zeros(0, int)


def build_described_corpus():
    """Return a corpus with every field of `load_catalogue`. Each item has five of its subject's 20 terms."""
    terms = 20 * ITEM_SUBJECTS[:, None] + np.random.default_rng(0).integers(20, size=(ITEM_COUNT, 5))
    rows, shape = np.arange(ITEM_COUNT).repeat(5), (ITEM_COUNT, HASH_BUCKET_COUNT)
    return replace(
        build_corpus(0),
        term_counts=csr_array((np.ones(len(rows), np.float32), (rows, terms.ravel())), shape),
        authors=csr_array(shape, dtype=np.float32),
        disciplines=np.zeros((ITEM_COUNT, DISCIPLINE_COUNT), np.float32),
        title_hashes=np.arange(ITEM_COUNT),
        source_hashes=np.zeros(ITEM_COUNT, np.uint32),
    )


def build_indexes(corpus):
    content = ContentIndex.from_corpus(corpus)
    return content, CollaborativeIndex.from_corpus(corpus, content.embeddings)


def test_co_save_cosines_are_nonzero_for_exactly_the_supported_pairs():
    corpus = build_corpus(360)
    _, collaborative = build_indexes(corpus)
    supported_counts, popularity = count_supported_pairs(corpus.saves), np.maximum(collaborative.popularity, 1)
    assert 0 < supported_counts.nnz < (corpus.saves.T @ corpus.saves).nnz
    for item in np.argsort(-popularity)[::20]:
        cosines = compute_co_save_cosines(collaborative, collaborative.item_users[[item]].indices)
        expected = supported_counts[[item]].toarray()[0] / np.sqrt(popularity[item] * popularity)
        np.testing.assert_allclose(cosines.to_dense(corpus.item_count), expected, rtol=1e-5)


@pytest.mark.parametrize("has_text_model", [True, False])
def test_top_items_share_subject_of_seed(has_text_model):
    corpus = build_described_corpus()
    content, collaborative = build_indexes(corpus if has_text_model else replace(corpus, text_embeddings=None))
    ranking = rank_related_items(
        content, collaborative, SeedItem.from_index(content, 7), NO_SAVERS, np.ones(ITEM_COUNT, bool)
    )
    assert content.uses_text_model == has_text_model
    assert 7 not in ranking.items
    assert ITEM_SUBJECTS[ranking.items[:5]].tolist() == [0] * 5


def test_new_item_is_encoded_like_indexed_item():
    corpus = build_described_corpus()
    content, _ = build_indexes(corpus)
    fields = ("text_embeddings", "term_counts", "authors", "disciplines", "title_hashes", "source_hashes")
    seed = SeedItem.from_corpus(content, replace(corpus, **{name: getattr(corpus, name)[7:8] for name in fields}))
    expected = SeedItem.from_index(content, 7)
    assert seed.embedding @ expected.embedding > 0.99
    np.testing.assert_allclose(seed.terms, expected.terms, rtol=1e-5)
    assert not seed.has_borrowed_embedding
