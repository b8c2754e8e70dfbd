import numpy as np
import pytest
from scipy.sparse import csr_array

from recommender.data.terms import build_term_matrices, build_text_query, build_typed_query
from recommender.engine.content import ContentIndex
from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.scoring import Corpus, UserQuery

TITLES = [
    ("Klimawandel und Küstenschutz", "de"),
    ("Klimapolitik in Europa", "de"),
    ("Biotechnology of yeasts", "en"),
    ("Histoire des bandes dessinées", "fr"),
    ("Wandern im Harz", "de"),
    ("Maritime law", "en"),
]


def match_ngrams(corpus, text):
    content = ContentIndex.from_corpus(corpus)
    return content.match_ngrams(build_typed_query(text, content.document_frequencies)).to_dense(corpus.item_count)


@pytest.fixture(scope="module")
def corpus():
    term_matrices = build_term_matrices((title, "", language) for title, language in TITLES)
    return Corpus(csr_array((0, len(TITLES))), **term_matrices._asdict())


@pytest.mark.parametrize(
    ("text", "expected"), [("Klima", {0, 1}), ("Küste", {0}), ("Biotechnologie", {2}), ("dessin", {3}), ("zzzz", set())]
)
def test_ngrams_match_compounds_inflections_and_cognates(corpus, text, expected):
    cosines = match_ngrams(corpus, text)
    assert set(np.flatnonzero(cosines > 0.1)) == expected
    assert cosines.max() <= 1


@pytest.mark.parametrize(("text", "language"), [("antennas", "en"), ("dementia", "en"), ("Didaktik", "de")])
def test_topic_in_a_misdetected_language_gets_the_stem_of_the_catalogue(text, language):
    term_matrices = build_term_matrices([(text, "", language), ("Maritime law", "", "en")])
    content = ContentIndex.from_corpus(Corpus(csr_array((0, 2)), **term_matrices._asdict()))
    expected = build_text_query(text, language=language).term_counts
    assert build_typed_query(text, content.document_frequencies).term_counts == expected
    assert build_text_query(text).term_counts != expected


def test_saved_item_leads_to_an_item_that_shares_only_part_of_a_word(corpus):
    scores = HybridScorer(only_signal="words").fit(corpus).score([UserQuery([1])])[0]
    assert scores[0] > scores[2:].max()


@pytest.mark.parametrize("language", ["en", "fr", "de"])
def test_topic_matches_a_title_with_all_its_words_best_however_that_is_stemmed(language):
    texts = [("Game theory", "Mathématiques; Manuels", language), ("Murder game", "", "en"), ("Set theory", "", "en")]
    corpus = Corpus(csr_array((0, len(texts))), **build_term_matrices(texts)._asdict())
    assert match_ngrams(corpus, "game theory").argmax() == 0
