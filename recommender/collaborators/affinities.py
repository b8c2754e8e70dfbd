"""Selection of each user's best matches. Embeddings are coarse, so only the distinct ones are compared."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from library.disciplines import SLUGS
from library.linguistic import S9
from recommender.collaborators.config import MATCHING_CONFIG
from recommender.collaborators.participants import DISPLAY_LIMITS
from recommender.engine.arrays import normalize_l2, select_top_k
from recommender.engine.scoring import Array
from recommender.engine.user_embeddings import compute_affinities
from recommender.models.collaborators import Suggestion

SCORING_BATCH_SIZE = 250
MAX_TIE_BREAK = 1e-4
GOLDEN_RATIO = (1 + 5**0.5) / 2
"""The multiplier of Fibonacci hashing."""


class SuggestionRow(NamedTuple):
    """The fields of a `Suggestion`."""

    person_id: int
    other_id: int
    kind: str
    score: float
    shared: str


class AffinityIndex:
    """The users `user_ids`, in ascending order, grouped into one cluster for each distinct row of `embeddings`."""

    def __init__(self, user_ids: Sequence[int], embeddings: Array) -> None:
        self.user_ids = np.array(user_ids, np.int64)
        self.embeddings, self.user_clusters, self.cluster_sizes = np.unique(
            embeddings, axis=0, return_inverse=True, return_counts=True
        )
        self.profiles = normalize_l2(self.embeddings.astype(np.float32))

    def compute_user_affinities(self, user_id: int) -> ClusterAffinities:
        return self._compute_affinities(self.get_clusters([user_id]).tolist())[0]

    def iterate_user_affinities(self) -> Iterator[tuple[int, ClusterAffinities]]:
        """Yield each user id with the affinities of its cluster, which are computed once for the whole cluster."""
        for clusters in batched(range(len(self.embeddings)), SCORING_BATCH_SIZE, strict=False):
            for affinities in self._compute_affinities(list(clusters)):
                user_ids = self.user_ids[self.user_clusters == affinities.cluster]
                yield from ((user_id, affinities) for user_id in user_ids.tolist())

    def get_clusters(self, user_ids: Sequence[int]) -> Array:
        return self.user_clusters[np.searchsorted(self.user_ids, user_ids)]

    def _compute_affinities(self, clusters: list[int]) -> list[ClusterAffinities]:
        similarity, complementarity = compute_affinities(self.embeddings[clusters], self.embeddings)
        is_alike = (similarity >= MATCHING_CONFIG.alike_threshold) | (similarity >= complementarity)
        scores = np.where(is_alike, similarity, complementarity).clip(max=1)
        return [ClusterAffinities(self, *row) for row in zip(clusters, scores, is_alike, strict=True)]


class ClusterAffinities:
    """The score and the kind of `cluster` paired with each cluster of `index`. Both are symmetric."""

    def __init__(self, index: AffinityIndex, cluster: int, scores: Array, is_alike: Array) -> None:
        self.index, self.cluster, self.scores, self.is_alike = index, cluster, scores, is_alike
        self._candidates: dict[tuple[str, int], tuple[Array, Array]] = {}
        self._row_values: dict[int, tuple[str, float, str]] = {}

    def select_top_users(self, user_id: int, oversampling: float, hidden_count: int) -> list[int]:
        """Return the best other users of each kind: its display limit times `oversampling`, plus `hidden_count`."""
        other_ids = []
        for kind, display_limit in DISPLAY_LIMITS.items():
            limit = int(display_limit * oversampling) + hidden_count
            if (kind, limit) not in self._candidates:
                self._candidates[kind, limit] = self._find_candidates(kind, limit + 1)
            candidate_ids, scores = self._candidates[kind, limit]
            if len(candidate_ids) > limit:
                costs = np.where(candidate_ids == user_id, np.inf, _compute_tie_breaks(user_id, candidate_ids) - scores)
                candidate_ids = candidate_ids[np.argpartition(costs, limit)[:limit]]
            other_ids += candidate_ids[candidate_ids != user_id].tolist()
        return other_ids

    def build_rows(self, user_id: int, other_ids: Iterable[int]) -> list[SuggestionRow]:
        """Return a suggestion to `user_id` of each of `other_ids` that reaches `min_score`."""
        other_ids = list(other_ids)
        clusters = self.index.get_clusters(other_ids).tolist()
        if new_clusters := list(set(clusters) - self._row_values.keys()):
            self._row_values.update(zip(new_clusters, self._compute_row_values(new_clusters), strict=True))
        return [
            SuggestionRow(user_id, other_id, *self._row_values[cluster])
            for other_id, cluster in zip(other_ids, clusters, strict=True)
            if self.scores[cluster] >= MATCHING_CONFIG.min_score
        ]

    def _find_candidates(self, kind: str, count: int) -> tuple[Array, Array]:
        """Return the ids and scores of the best `count` users of `kind`, and of all who tie with the last of them."""
        is_eligible = (self.is_alike == (kind == Suggestion.Kind.ALIKE)) & (self.scores >= MATCHING_CONFIG.min_score)
        clusters = np.flatnonzero(is_eligible)
        clusters = clusters[select_top_k(self.scores[clusters], count)]
        clusters = clusters[np.argsort(-self.scores[clusters])]
        is_sufficient = np.cumsum(self.index.cluster_sizes[clusters]) >= count
        if is_sufficient.any():
            last_cluster = clusters[is_sufficient.argmax()]
            is_eligible &= self.scores >= self.scores[last_cluster] - MAX_TIE_BREAK
        users = np.flatnonzero(is_eligible[self.index.user_clusters])
        user_clusters = self.index.user_clusters[users]
        return self.index.user_ids[users], self.scores[user_clusters]

    def _compute_row_values(self, clusters: list[int]) -> Iterator[tuple[str, float, str]]:
        """Yield the `kind`, `score` and `shared` of a suggestion of a user in each of `clusters`."""
        config = MATCHING_CONFIG
        shared_profiles = np.minimum(self.index.profiles[self.cluster], self.index.profiles[clusters])
        top_disciplines = np.argsort(-shared_profiles)[:, : config.max_shared_disciplines].tolist()
        for cluster, weights, disciplines in zip(clusters, shared_profiles.tolist(), top_disciplines, strict=True):
            kind = Suggestion.Kind.ALIKE if self.is_alike[cluster] else Suggestion.Kind.COMPLEMENTARY
            level = S9.to_two_tuple(S9.max_index * float(self.scores[cluster])).index
            slugs = (SLUGS[index] for index in disciplines if weights[index] >= config.min_shared_discipline_weight)
            yield kind, level / S9.max_index, " ".join(slugs)


def _compute_tie_breaks(user_id: int, other_ids: Array) -> Array:
    """Return a small pseudorandom offset for each pair of `user_id` and one of `other_ids`.

    Many users have equal embeddings. Without it, the same few of them would be suggested to all the others.
    """
    products = user_id * other_ids * GOLDEN_RATIO
    return MAX_TIE_BREAK * (products - np.floor(products))
