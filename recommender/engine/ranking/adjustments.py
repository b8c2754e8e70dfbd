"""Score terms that are not trained: profile corrections, dislikes and the disciplines that won comparisons."""

import numpy as np

from library.linguistic import S5
from recommender.engine.content import ContentIndex
from recommender.engine.elicitation.completion import compute_item_dominance
from recommender.engine.elicitation.config import POSTERIOR
from recommender.engine.ranking.config import SCORING
from recommender.engine.scoring import DISCIPLINE_COUNT, INDIFFERENCE, Array, UserQuery

MEDIUM_LEVEL = S5.max_index / 2


def get_raised_disciplines(query: UserQuery) -> list[int]:
    """Return the disciplines that `query.corrections` sets highest, if "medium" or above, in ascending order."""
    disciplines = [discipline for discipline, level in query.corrections.items() if level >= MEDIUM_LEVEL]
    return sorted(disciplines, key=query.corrections.__getitem__)[-SCORING.max_raised_disciplines :]


def mask_raised_items(content: ContentIndex, query: UserQuery) -> Array:
    """Return a mask of the items that belong to any discipline of `get_raised_disciplines`."""
    return content.mask_disciplines(get_raised_disciplines(query), SCORING.min_high_level)


def compute_correction_weights(query: UserQuery) -> Array:
    """Return a weight for each of `query.corrections`, from -`lowered_discipline_gain` for level 0 to 1 for level 4.

    "Medium" is the midpoint of that scale, so it is instead weighted by its distance from the computed level.
    """
    levels = np.array(list(query.corrections.values()), np.float32)
    computed_levels = 0 if query.computed_profile is None else query.computed_profile[list(query.corrections)]
    medium_weights = SCORING.medium_discipline_weight * (1 - computed_levels / MEDIUM_LEVEL)
    weights = np.where(levels == MEDIUM_LEVEL, medium_weights, levels / MEDIUM_LEVEL - 1).astype(np.float32)
    return np.where(weights < 0, SCORING.lowered_discipline_gain * weights, weights)


def compute_correction_scores(content: ContentIndex, query: UserQuery, items: Array) -> Array:
    """Return a score for each of `items`: -2 if it is wholly in a discipline corrected to level 0, 1 for level 4."""
    levels = content.discipline_levels[items][:, list(query.corrections)]
    return np.clip(levels @ compute_correction_weights(query) / S5.max_index, -SCORING.lowered_discipline_gain, 1)


def compute_dislike_penalties(content: ContentIndex, query: UserQuery, items: Array) -> Array:
    """Return a penalty for each of `items` from its text similarity to the disliked items: up to 1 for one match."""
    disliked_items, strengths = zip(*list(query.disliked_items.items())[-SCORING.max_disliked_items :], strict=True)
    cosines = content.get_embeddings(items) @ content.get_embeddings(list(disliked_items)).T
    excess = np.maximum(cosines - SCORING.min_dislike_similarity, 0) / (1 - SCORING.min_dislike_similarity)
    return np.linalg.norm(excess * strengths, SCORING.dislike_norm_order, axis=1)


def compute_discipline_preferences(content: ContentIndex, query: UserQuery, user_count: int) -> Array:
    """Return a weight per discipline: positive if its items won comparisons, and negative if they lost.

    The linguistic profile cannot express this, because a losing item also adds to it.
    """
    preferences = np.zeros(DISCIPLINE_COUNT, np.float32)
    for round_ in query.rounds[-POSTERIOR.max_rounds :]:
        if round_.judgements:
            items, dominance = compute_item_dominance(round_.judgements)
            preferences += (dominance - INDIFFERENCE) / INDIFFERENCE @ content.discipline_vectors[items]
    weight = SCORING.discipline_preference_weight / (1 + user_count / SCORING.discipline_preference_half_users)
    return weight / max(float(preferences @ preferences) ** 0.5, 1) * preferences
