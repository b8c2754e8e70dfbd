"""The item filter of the complementary list."""

from functools import partial

import numpy as np

from recommender.engine.elicitation.profile import compute_complementarity, compute_similarity
from recommender.engine.ranking.config import COMPLEMENTARY
from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.ranking.reranking import rank_items
from recommender.engine.scoring import Array, UserQuery


def mask_complementary_items(
    scorer: HybridScorer, query: UserQuery, allowed: Array, limit: int, first_page: Array | None = None
) -> Array:
    """Return a mask of the `allowed` items whose leading discipline is not a main discipline of `query.profile`.

    While enough remain for a list of `limit`, the first page of the user's main list is excluded too, and then all
    but the half matches (Porcel and Herrera-Viedma 2010). Topics are not part of the profile, so for a user who has
    any, the main disciplines of that first page count as main too, and its levels replace a zero profile. Pass its
    items as `first_page` if it is already ranked.
    """
    content, profile = scorer.content, np.asarray(query.profile)
    if not query.topics and not profile.any():
        return np.zeros_like(allowed)
    if first_page is None:
        first_page = rank_items(scorer, query, allowed, COMPLEMENTARY.first_page_size).items
    page_levels = content.discipline_levels[first_page].sum(axis=0)
    if not profile.any():
        profile = page_levels
    if not profile.any():
        return np.zeros_like(allowed)
    is_minor_discipline = _mask_minor_disciplines(profile)
    if query.topics and page_levels.any():
        is_minor_discipline &= _mask_minor_disciplines(page_levels)
    outside_mask = allowed & content.leading_disciplines.compute_values(np.append(is_minor_discipline, False).take)
    unlisted_mask = outside_mask.copy()
    unlisted_mask[first_page] = False
    half_match_mask = unlisted_mask & content.discipline_vectors.compute_values(partial(_flag_half_matches, profile))
    min_item_count = COMPLEMENTARY.min_items_per_slot * limit
    return next(
        (mask for mask in (half_match_mask, unlisted_mask) if np.count_nonzero(mask) >= min_item_count), outside_mask
    )


def _flag_half_matches(profile: Array, discipline_vectors: Array) -> Array:
    complementarity = compute_complementarity(compute_similarity(profile, discipline_vectors, normalized=True))
    return complementarity >= COMPLEMENTARY.min_complementarity


def _mask_minor_disciplines(levels: Array) -> Array:
    is_minor: Array = levels < levels.max() * COMPLEMENTARY.main_discipline_fraction
    return is_minor
