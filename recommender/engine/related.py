"""The items related to one seed item: a linear blend of content similarity, supported co-saves and popularity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import gather_rows, merge_indices, normalize_l2, select_top_k
from recommender.engine.collaborative import CollaborativeIndex
from recommender.engine.content import ContentIndex
from recommender.engine.ranking.config import EVIDENCE
from recommender.engine.ranking.evidence import compute_text_levels, interpolate_levels
from recommender.engine.scoring import Array, Corpus, TopicQuery
from recommender.engine.sparse_vector import SparseVector
from recommender.engine.support import SUPPORT
from recommender.engine.text_embeddings import to_unit_rows


@dataclass(frozen=True)
class RelatedConfig:
    """The weights were fitted to predict the loans that follow a reader's latest one."""

    candidate_count: int = 300
    text_weight: float = 2.6
    term_weight: float = 2.0
    """Of the square root of the TF-IDF cosine."""
    author_weight: float = 1.9
    source_weight: float = 0.45
    discipline_weight: float = 0.65
    co_save_weight: float = 2.0
    recent_popularity_weight: float = 0.5
    popularity_weight: float = 0.25
    max_popularity_score: float = 2.5
    full_popularity_relevance: float = 3.5
    """Popularity counts in full from this relevance and less below it, so bestsellers do not displace close matches."""


RELATED = RelatedConfig()


@dataclass(frozen=True)
class SeedItem:
    embedding: Array
    terms: SparseVector
    """TF-IDF weights."""
    authors: SparseVector
    discipline_vector: Array
    source_hash: int
    title_hash: int
    has_borrowed_embedding: bool = False
    """Whether `embedding` is the mean of the best term matches, so that its cosines prove little."""

    @classmethod
    def from_index(cls, content: ContentIndex, item: int) -> SeedItem:
        return cls(
            embedding=content.get_embeddings(item),
            terms=SparseVector.from_row(content.item_terms, item),
            authors=SparseVector.from_row(content.item_authors, item),
            discipline_vector=content.discipline_vectors[item],
            source_hash=content.source_hashes[item],
            title_hash=content.title_hashes[item],
        )

    @classmethod
    def from_corpus(cls, content: ContentIndex, corpus: Corpus) -> SeedItem:
        """Encode the only item of `corpus`, a result of `load_catalogue`, which is newer than `content`."""
        assert corpus.term_counts is not None
        assert corpus.authors is not None
        assert corpus.disciplines is not None
        assert corpus.source_hashes is not None
        assert corpus.title_hashes is not None
        term_counts = dict(zip(corpus.term_counts.indices.tolist(), corpus.term_counts.data.tolist(), strict=True))
        stored = corpus.text_embeddings if content.uses_text_model else None
        embedding = to_unit_rows(stored)[0] if stored is not None and stored.any() else None
        embeddings, terms, _ = content.encode_topics([TopicQuery(term_counts, embedding)])
        return cls(
            embedding=embeddings[0],
            terms=SparseVector.from_row(terms, 0),
            authors=SparseVector.from_row(corpus.authors, 0),
            discipline_vector=normalize_l2(corpus.disciplines[0]),
            source_hash=corpus.source_hashes[0],
            title_hash=corpus.title_hashes[0],
            has_borrowed_embedding=embedding is None,
        )


class RelatedItems(NamedTuple):
    """Parallel arrays, best item first."""

    items: Array
    relevance: Array
    """The level on S9 of the strongest evidence."""
    signals: Array
    """The name of that evidence: "authors", "text", "words", "readers" or "discipline"."""


def compute_co_save_cosines(collaborative: CollaborativeIndex, savers: Array) -> SparseVector:
    """Return the items' cosines with the item that the users `savers` saved, for the supported pairs.

    The counts are that item's row of `count_supported_pairs`, restricted to `savers`.
    """
    user_items = collaborative.user_items
    savers = savers[user_items.indptr[savers + 1] - user_items.indptr[savers] <= SUPPORT.max_history_size]
    items, counts = SparseVector(savers, np.ones(len(savers))).multiply_matrix(user_items)
    items, counts = items[counts >= SUPPORT.min_users], counts[counts >= SUPPORT.min_users]
    return SparseVector(items, counts / np.sqrt(len(savers) * collaborative.popularity[items]))


def rank_related_items(
    content: ContentIndex, collaborative: CollaborativeIndex, seed: SeedItem, savers: Array, allowed: Array
) -> RelatedItems:
    """Rank the `allowed` items that any evidence relates to `seed`, without those that have its title hash.

    `savers` are the users who saved `seed`, and whose other saves may count.
    """
    term_cosines = seed.terms.multiply_matrix(content.term_items)
    author_items = seed.authors.multiply_matrix(content.author_items).indices
    shares_author = SparseVector(author_items, np.ones(len(author_items)))
    co_save_cosines = compute_co_save_cosines(collaborative, savers)
    matches = (
        (RELATED.term_weight, SparseVector(term_cosines.indices, np.sqrt(term_cosines.values))),
        (RELATED.co_save_weight, co_save_cosines),
        (RELATED.author_weight, shares_author),
    )
    items, scores, text_cosines = _retrieve_candidates(content, seed, matches, allowed)
    discipline_cosines = content.discipline_vectors[items] @ seed.discipline_vector
    text_levels, term_levels = _compute_text_evidence(
        content, seed, items, text_cosines, term_cosines.get_values(items)
    )
    evidence = {
        "authors": EVIDENCE.shared_author_level * shares_author.get_values(items),
        "text": text_levels,
        "words": term_levels,
        "readers": EVIDENCE.co_saver_level * (co_save_cosines.get_values(items) > 0),
        "discipline": interpolate_levels(discipline_cosines, EVIDENCE.profile_cosine_curve),
    }
    levels = np.array(list(evidence.values()))
    relevance, signals = levels.max(axis=0), np.array(list(evidence))[levels.argmax(axis=0)]

    scores += RELATED.discipline_weight * discipline_cosines
    scores += RELATED.source_weight * content.source_weights[items] * (content.source_hashes[items] == seed.source_hash)
    popularity_shares = np.minimum(relevance / RELATED.full_popularity_relevance, 1)
    scores += popularity_shares * _compute_popularity_scores(collaborative, items)
    order = np.lexsort((items, -scores))
    order = order[relevance[order] > 0]
    return RelatedItems(items[order], relevance[order], signals[order])


def _retrieve_candidates(
    content: ContentIndex, seed: SeedItem, matches: Sequence[tuple[float, SparseVector]], allowed: Array
) -> tuple[Array, Array, Array]:
    """Return the top `allowed` items by the weighted `matches` plus the text cosine, their scores, and the cosines."""
    shortlists = (scores.select_top_entries(RELATED.candidate_count, allowed).indices for _, scores in matches)
    items = merge_indices(*shortlists, content.ivf.find_nearby_items(seed.embedding, allowed))
    items = items[content.title_hashes[items] != seed.title_hash]
    text_cosines = content.embeddings.multiply_vector(seed.embedding, items)
    scores = RELATED.text_weight * text_cosines + sum(weight * values.get_values(items) for weight, values in matches)
    top_indices = select_top_k(scores, RELATED.candidate_count)
    return items[top_indices], scores[top_indices], text_cosines[top_indices]


def _compute_text_evidence(
    content: ContentIndex, seed: SeedItem, items: Array, text_cosines: Array, term_cosines: Array
) -> tuple[Array, Array]:
    """Return the levels of the embedding cosines and of the term cosines, limited where they may rest on one word."""
    rows, terms, _ = gather_rows(content.item_terms, items)
    shared_counts = np.bincount(rows, np.isin(terms, seed.terms.indices), len(items))
    max_levels = np.where(shared_counts == 1, EVIDENCE.single_term_level, np.inf)
    is_short = (
        np.minimum(np.bincount(rows, minlength=len(items)), len(seed.terms.indices)) <= EVIDENCE.max_short_record_terms
    )
    text_levels = np.minimum(compute_text_levels(content, text_cosines), np.where(is_short, max_levels, np.inf))
    if seed.has_borrowed_embedding:
        text_levels = np.minimum(text_levels, EVIDENCE.borrowed_text_level) * (shared_counts > 0)
    return text_levels, np.minimum(interpolate_levels(term_cosines, EVIDENCE.term_score_curve), max_levels)


def _compute_popularity_scores(collaborative: CollaborativeIndex, items: Array) -> Array:
    saver_counts = collaborative.popularity[items]
    scores = RELATED.popularity_weight * np.log1p(saver_counts * (saver_counts >= SUPPORT.min_users))
    scores += RELATED.recent_popularity_weight * np.log1p(collaborative.recent_popularity[items])
    return np.minimum(scores, RELATED.max_popularity_score)
