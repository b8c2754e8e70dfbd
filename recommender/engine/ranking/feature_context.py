"""The inputs of feature extraction, with the intermediate results that several features share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays import EPSILON, SparseRows, densify_shared_columns, gather_rows
from recommender.engine.content import combine_topic_cosines
from recommender.engine.ranking.seeds import SeedMatches
from recommender.engine.scoring import Array
from recommender.engine.sparse_vector import SparseVector


class SimilaritySummary(NamedTuple):
    """Each candidate's cosines with the seeds, aggregated in three ways."""

    centroid: Array
    maximum: Array
    soft_maximum: Array
    """The 4-norm of the positive cosines, which the nearest few seeds dominate."""


@dataclass(frozen=True)
class FeatureContext:
    matches: SeedMatches
    items: Array
    """The candidates."""
    profile: Array
    """The linguistic profile, at unit length."""

    @cached_property
    def popularity(self) -> Array:
        return self.matches.collaborative.popularity[self.items]

    @cached_property
    def text_cosines(self) -> Array:
        """Seeds × candidates."""
        return self.matches.seeds.text_embeddings @ self.matches.content.get_embeddings(self.items).T

    @cached_property
    def term_rows(self) -> SparseRows:
        return gather_rows(self.matches.content.item_terms, self.items)

    @cached_property
    def term_scores(self) -> Array:
        return self.match_terms(self.matches.seeds.terms)

    def match_terms(self, terms: SparseVector) -> Array:
        """Return the dot product of each candidate's TF-IDF weights with `terms`."""
        rows, columns, weights = self.term_rows
        return np.bincount(rows, weights * terms.get_values(columns), len(self.items))

    @cached_property
    def shared_term_weights(self) -> tuple[Array, Array]:
        """Seeds × terms and candidates × terms, for the terms that both a seed and a candidate have."""
        return densify_shared_columns(self.matches.seeds.term_rows, self.term_rows, self.text_cosines.shape)

    @cached_property
    def term_cosines(self) -> Array:
        """Seeds × candidates."""
        seed_weights, item_weights = self.shared_term_weights
        return seed_weights @ item_weights.T

    @cached_property
    def author_matches(self) -> Array:
        """Seeds × candidates: 1 for a shared author."""
        if not len(self.matches.seeds.author_rows[0]):
            return np.zeros_like(self.text_cosines)
        item_rows = gather_rows(self.matches.content.item_authors, self.items)
        seeds, items = densify_shared_columns(self.matches.seeds.author_rows, item_rows, self.text_cosines.shape)
        return np.minimum(seeds @ items.T, 1)

    @cached_property
    def source_matches(self) -> Array:
        """Seeds × candidates: for a shared journal or publisher, its weight."""
        content, liked_items = self.matches.content, self.matches.seeds.liked_items
        matches = np.zeros_like(self.text_cosines)
        is_shared = content.source_hashes[liked_items, None] == content.source_hashes[self.items]
        matches[: len(liked_items)] = is_shared * content.source_weights[self.items]
        return matches

    @cached_property
    def topic_ngram_cosines(self) -> Array:
        """Typed topics × candidates."""
        rows = [scores.get_values(self.items) for scores in self.matches.seeds.topic_ngram_scores]
        return np.reshape(rows, (len(rows), len(self.items)))

    @cached_property
    def topic_matches(self) -> Array:
        """Typed topics × candidates, in [0, 1]."""
        return combine_topic_cosines(self.text_cosines[self.matches.seeds.typed_topic_rows], self.topic_ngram_cosines)

    @cached_property
    def collaborative_cosines(self) -> Array:
        """Seeds × candidates."""
        item_embeddings = self.matches.collaborative.item_embeddings[self.items]
        return self.matches.seeds.collaborative_embeddings @ item_embeddings.T

    @cached_property
    def seed_similarities(self) -> Array:
        """Seeds × candidates: the mean of the text and collaborative cosines."""
        return (self.text_cosines + self.collaborative_cosines) / 2

    @cached_property
    def nearest_seeds(self) -> Array:
        return self.seed_similarities.argmax(axis=0)

    @cached_property
    def squared_similarities(self) -> Array:
        """The squares of the positive `seed_similarities`, and 0 for the others."""
        return np.maximum(self.seed_similarities, 0) ** 2

    @cached_property
    def text_sum_norm(self) -> float:
        return _compute_sum_norm(self.matches.seeds.text_embeddings)

    @cached_property
    def text_summary(self) -> SimilaritySummary:
        return _summarize_cosines(self.text_cosines, self.text_sum_norm)

    @cached_property
    def collaborative_summary(self) -> SimilaritySummary:
        sum_norm = _compute_sum_norm(self.matches.seeds.collaborative_embeddings)
        return _summarize_cosines(self.collaborative_cosines, sum_norm)

    @cached_property
    def seed_log_popularity(self) -> Array:
        """log(1 + saver count) of each seed, which is 0 for a topic."""
        seeds = self.matches.seeds
        log_popularity = np.zeros(len(seeds), np.float32)
        log_popularity[: len(seeds.liked_items)] = np.log1p(self.matches.collaborative.popularity[seeds.liked_items])
        return log_popularity


def _compute_sum_norm(embeddings: Array) -> float:
    return max(float(np.linalg.norm(embeddings.sum(axis=0))), EPSILON)


def _summarize_cosines(cosines: Array, sum_norm: float) -> SimilaritySummary:
    """Aggregate `cosines`, seeds × candidates. `sum_norm` is the norm of the sum of the seed embeddings."""
    squares = np.maximum(cosines, 0) ** 2
    soft_maximum = np.einsum("ij,ij->j", squares, squares) ** 0.25
    return SimilaritySummary(cosines.sum(axis=0) / sum_norm, cosines.max(axis=0), soft_maximum)
