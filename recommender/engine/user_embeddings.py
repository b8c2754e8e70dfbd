"""User embeddings, and the affinities between users that collaborator matching ranks by.

Other users can probe an embedding with accounts of their own, so it must be safe to disclose whole. It is the
linguistic profile (Porcel and Herrera-Viedma 2010, Eq. 9) over generalized items: each item counts as its leading
discipline alone, which makes all items of a discipline interchangeable.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from library.linguistic import S5
from recommender.engine.arrays import EPSILON, normalize_l2
from recommender.engine.content import ContentIndex
from recommender.engine.elicitation.completion import compute_item_dominance
from recommender.engine.elicitation.config import PROFILE
from recommender.engine.elicitation.profile import aggregate_profile, compute_complementarity
from recommender.engine.scoring import DISCIPLINE_COUNT, Array, UserQuery

NO_DISCIPLINE = -1


@dataclass(frozen=True)
class UserEmbeddingConfig:
    min_discipline_size: int = 5
    """A discipline that leads fewer items would identify them, so they count for nothing."""
    min_liked_count: int = 3
    """Fewer liked items count for nothing. Once a discipline has this many, neither do those of one with fewer."""
    centroid_sample_size: int = 500
    """Maximum number of a discipline's items from which its text centroid is estimated."""


USER_EMBEDDING = UserEmbeddingConfig()


@dataclass(frozen=True)
class UserEncoder:
    content: ContentIndex

    def encode_query(self, query: UserQuery) -> Array:
        """Return a whole S5 level for each discipline, scaled so that the highest is the top label, or all zeros."""
        topic_disciplines = self._classify_topics(query)
        is_typed = np.array([topic.typed for topic in query.topics], bool)
        liked_disciplines = np.r_[self._item_disciplines[query.liked_items], topic_disciplines[~is_typed]]
        counts = _suppress_small_counts(_sum_by_discipline(liked_disciplines))
        weights = PROFILE.save_weight * (counts + _sum_by_discipline(topic_disciplines[is_typed]))
        for round_ in query.rounds:
            if round_.judgements:
                items, dominance = compute_item_dominance(round_.judgements)
                weights += _sum_by_discipline(self._item_disciplines[items], dominance)
        profile = aggregate_profile(weights, S5.max_index * np.eye(DISCIPLINE_COUNT), query.corrections)
        return np.floor(S5.max_index * profile / max(profile.max(), EPSILON) + 0.5).astype(np.uint8)

    @cached_property
    def _item_disciplines(self) -> Array:
        """The leading discipline of each item, or NO_DISCIPLINE if it has none or that discipline is too small."""
        disciplines = self.content.leading_disciplines[:]
        is_large = _sum_by_discipline(disciplines) >= USER_EMBEDDING.min_discipline_size
        return np.where(is_large[disciplines], disciplines, NO_DISCIPLINE)

    @cached_property
    def _centroids(self) -> Array:
        """Disciplines × dimensions: the unit mean text embedding of each discipline's items."""
        item_lists = (np.flatnonzero(self._item_disciplines == index) for index in range(DISCIPLINE_COUNT))
        samples = (items[:: len(items) // USER_EMBEDDING.centroid_sample_size + 1] for items in item_lists)
        return normalize_l2(np.array([self.content.get_embeddings(items).sum(axis=0) for items in samples]))

    def _classify_topics(self, query: UserQuery) -> Array:
        """Return the discipline with the nearest centroid for each of `query.topics`, or NO_DISCIPLINE."""
        if not query.topics:
            return np.zeros(0, int)
        cosines = self.content.encode_topics(query.topics).embeddings @ self._centroids.T
        return np.where(cosines.max(axis=1) > 0, cosines.argmax(axis=1), NO_DISCIPLINE)


def compute_affinities(left: Array, right: Array) -> tuple[Array, Array]:
    """Return the similarity and the complementarity, in [0, 1], of each user embedding in `left` to each in `right`.

    Similarity is the cosine, and complementary users half match (Porcel and Herrera-Viedma 2010, section 4).
    """
    cosines = np.clip(normalize_l2(left.astype(np.float32)) @ normalize_l2(right.astype(np.float32)).T, 0, 1)
    return cosines, compute_complementarity(cosines)


def _sum_by_discipline(disciplines: Array, weights: Array | None = None) -> Array:
    """Return the sum of `weights`, by default 1 each, for each discipline index. NO_DISCIPLINE is ignored."""
    return np.bincount(disciplines - NO_DISCIPLINE, weights, DISCIPLINE_COUNT + 1)[1:]


def _suppress_small_counts(counts: Array) -> Array:
    """Return the liked item `counts` by discipline, with 0 for those that are too small to count.

    If no discipline reaches `min_liked_count`, those with the highest count remain.
    """
    min_count = USER_EMBEDDING.min_liked_count
    return counts * (counts >= min(min_count, counts.max())) * (counts.sum() >= min_count)
