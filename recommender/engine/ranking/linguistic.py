"""The linguistic ranking: the cosine of profile and item disciplines (Porcel and Herrera-Viedma 2010, section 4)."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np

from library.linguistic import S9
from recommender.engine.arrays import EPSILON, select_top_k
from recommender.engine.elicitation.profile import compute_similarity
from recommender.engine.ranking.hybrid import HybridScorer, ScoredCandidates
from recommender.engine.ranking.reranking import RankedList
from recommender.engine.scoring import DISCIPLINE_COUNT, Array, Arrays, Corpus, UserQuery
from recommender.engine.shared_rows import SharedRows

# Cosines are rounded so that float32 error does not break ties. Recency breaks them, and then catalogue order.
COSINE_DECIMALS = 5
RECENCY_TIE_WEIGHT = 1e-6
INDEX_TIE_WEIGHT = 1e-14


class LinguisticScorer:
    def __init__(self, disciplines: Array | None = None) -> None:
        self.disciplines = np.zeros((0, DISCIPLINE_COUNT)) if disciplines is None else disciplines
        """Items × disciplines."""

    def fit(self, corpus: Corpus) -> Self:
        shape = corpus.item_count, DISCIPLINE_COUNT
        self.disciplines = np.zeros(shape) if corpus.disciplines is None else corpus.disciplines
        return self

    def score(self, queries: Sequence[UserQuery]) -> Array:
        levels = SharedRows.from_matrix(self.disciplines)
        return np.array([compute_profile_cosines(levels, query)[:] for query in queries], np.float32)

    def to_arrays(self) -> dict[str, Array]:
        return {"disciplines": self.disciplines}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["disciplines"])


def compute_profile_cosines(disciplines: SharedRows, query: UserQuery) -> SharedRows:
    """Return each item's cosine with `query.profile` or, if that is None, with the sum of the liked items."""
    profile = query.profile
    if profile is None:
        profile = disciplines[query.restrict_to_catalogue(len(disciplines.indices)).liked_items].sum(axis=0)
    return disciplines.transform_rows(partial(compute_similarity, profile))


def convert_cosines_to_relevance(cosines: Array) -> Array:
    return S9.max_index * cosines


def score_by_profile(scorer: HybridScorer, queries: Sequence[UserQuery], allowed: Array | None = None) -> Array:
    """Return the linguistic scores of the items of `scorer`. All are scored, so `allowed` has no effect."""
    vectors = scorer.content.discipline_vectors
    return np.array([compute_profile_cosines(vectors, query)[:] for query in queries], np.float32)


def rank_by_profile(scorer: HybridScorer, query: UserQuery, allowed: Array, limit: int) -> RankedList:
    """Return up to `limit` `allowed` items with a positive linguistic score. Among equal scores, newer come first."""
    shared_cosines = compute_profile_cosines(scorer.content.discipline_vectors, query)
    cosines = shared_cosines.compute_values(lambda values: values.round(COSINE_DECIMALS).astype(np.float32))
    cosines *= allowed
    items = np.flatnonzero(cosines >= max(cosines[select_top_k(cosines, limit)].min(initial=1), EPSILON))
    sort_keys = INDEX_TIE_WEIGHT * items + cosines[items] + RECENCY_TIE_WEIGHT * scorer.content.recency[items]
    top_indices = select_top_k(sort_keys, limit)
    items = items[top_indices[np.argsort(-sort_keys[top_indices])]]
    candidates = ScoredCandidates(items, scorer.build_seeds(UserQuery()), np.zeros(0, int), {"profile": cosines[items]})
    relevance = convert_cosines_to_relevance(cosines[items])
    return RankedList(candidates, list(range(len(items))), relevance, {"profile": relevance})
