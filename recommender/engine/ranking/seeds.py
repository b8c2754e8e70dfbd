"""The first stage: a query's liked items and topics as embeddings, and their matches in the indexes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.engine.arrays import SparseRows, gather_rows, normalize_l2
from recommender.engine.collaborative import CollaborativeIndex
from recommender.engine.content import ContentIndex
from recommender.engine.ranking.config import SEEDS
from recommender.engine.scoring import Array, UserQuery
from recommender.engine.sparse_vector import SparseVector


@dataclass(frozen=True)
class Seeds:
    """One embedding row for each of a user's liked items, followed by one for each topic."""

    liked_items: Array
    text_embeddings: Array
    collaborative_embeddings: Array
    days: Array
    """The ordinal day of each seed. A topic, or an item without a day, has that of the latest seed."""
    weights: Array
    """1 for the latest seed, and lower for older ones."""
    term_rows: SparseRows
    """The TF-IDF weights of each seed."""
    author_rows: SparseRows
    terms: SparseVector
    """The highest weights of the seeds' terms together."""
    typed_topic_rows: list[int]
    """The rows of the latest typed topics, newest first."""
    topic_ngram_scores: list[SparseVector]
    """The items' n-gram similarity to each of `typed_topic_rows`."""

    @classmethod
    def from_query(
        cls,
        query: UserQuery,
        content: ContentIndex,
        collaborative: CollaborativeIndex,
        max_liked_items: int = SEEDS.max_liked_items,
    ) -> Seeds:
        liked_items = np.array(query.liked_items[-max_liked_items:], int)
        text_embeddings = content.get_embeddings(liked_items)
        collaborative_embeddings = collaborative.item_embeddings[liked_items]
        rows, terms, weights = gather_rows(content.item_terms, liked_items)
        ngram_matches: dict[int, SparseVector] = {}
        if query.topics:
            topic_embeddings, topic_terms, ngram_matches = content.encode_topics(query.topics)
            text_embeddings = np.vstack([text_embeddings, topic_embeddings])
            projected_topics = collaborative.project_text(topic_embeddings)
            collaborative_embeddings = np.vstack([collaborative_embeddings, projected_topics])
            rows = np.r_[rows, len(liked_items) + topic_terms.tocoo().coords[0]]
            terms, weights = np.r_[terms, topic_terms.indices], np.r_[weights, topic_terms.data]
        days = np.array(
            [*(query.days.get(item, np.nan) for item in liked_items.tolist()), *[np.nan] * len(query.topics)]
        )
        latest_day = np.nanmax(days, initial=0)
        days = np.nan_to_num(days, nan=latest_day)
        decay = 0.5 ** ((latest_day - days) / SEEDS.half_life_days)
        seed_weights = (SEEDS.min_weight + (1 - SEEDS.min_weight) * decay).astype(np.float32)
        top_terms, squares = SparseVector.from_entries(terms, weights**2 * seed_weights[rows]).select_top_entries(
            SEEDS.max_terms
        )
        damping = max(float(seed_weights.sum()), 1) ** SEEDS.term_damping_exponent
        typed_rows = sorted(ngram_matches, reverse=True)[: SEEDS.max_typed_topics]
        return cls(
            liked_items,
            text_embeddings,
            collaborative_embeddings,
            days,
            seed_weights,
            term_rows=(rows, terms, weights),
            author_rows=gather_rows(content.item_authors, liked_items),
            terms=SparseVector(top_terms, np.sqrt(squares) / damping),
            typed_topic_rows=[len(liked_items) + row for row in typed_rows],
            topic_ngram_scores=[ngram_matches[row] for row in typed_rows],
        )

    def __len__(self) -> int:
        return len(self.text_embeddings)

    @cached_property
    def centroid(self) -> Array:
        """The normalized weighted mean of `collaborative_embeddings`."""
        return normalize_l2(self.weights @ self.collaborative_embeddings)

    @cached_property
    def text_centroid(self) -> Array:
        return normalize_l2(self.weights @ self.text_embeddings)

    @property
    def joint_embeddings(self) -> Array:
        """Both embeddings concatenated, so that the dot product of two rows is the mean of their two cosines."""
        return np.hstack([self.text_embeddings, self.collaborative_embeddings]) * np.float32(0.5**0.5)


@dataclass(frozen=True)
class SeedMatches:
    """The matches of one user's seeds among all users and items. Retrieval and feature extraction share them."""

    content: ContentIndex
    collaborative: CollaborativeIndex
    seeds: Seeds
    neighbour_weights: Array
    """The result of `CollaborativeIndex.compute_neighbour_weights`."""
    similar_terms: SparseVector
    """The terms that are spelled like those of the seeds."""
    term_matches: SparseVector
    """The items' matches with the seeds' terms and `similar_terms`, without the most frequent ones."""

    @classmethod
    def from_seeds(
        cls, content: ContentIndex, collaborative: CollaborativeIndex, seeds: Seeds, user_index: int | None
    ) -> SeedMatches:
        similar_terms = content.ngrams.expand_terms(seeds.terms)
        terms = SparseVector.from_sum((1, seeds.terms), (SEEDS.similar_term_weight, similar_terms))
        term_matches = terms.multiply_matrix(content.term_items)
        neighbour_weights = collaborative.compute_neighbour_weights(
            seeds.liked_items, seeds.weights[: len(seeds.liked_items)], seeds.centroid, term_matches, user_index
        )
        return cls(content, collaborative, seeds, neighbour_weights, similar_terms, term_matches)
