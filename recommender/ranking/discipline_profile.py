"""A user's linguistic profile, from the discipline levels that the ranking model holds."""

from collections.abc import Mapping
from itertools import batched

import numpy as np

from library.degrees import to_level_vector
from library.models.resources import Resource
from recommender.data.user_feedback import RESOURCE_BATCH_SIZE
from recommender.data.user_history import UserHistory
from recommender.engine.elicitation.profile import aggregate_profile
from recommender.engine.scoring import DISCIPLINE_COUNT, Array
from recommender.ranking.model import ServingModel


def compute_profile(history: UserHistory, model: ServingModel | None) -> Array:
    """Return the profile of `history` before its corrections. Only the resources that `model` lacks are read."""
    resource_ids, weights = history.profile_weights
    if model is None or not len(model.resource_ids):
        return aggregate_profile(weights, _load_levels(resource_ids))
    items = model.find_items(resource_ids)
    levels = model.scorer.content.discipline_levels[items]
    if (is_missing := items < 0).any():
        levels[is_missing] = _load_levels(resource_ids[is_missing])
    return aggregate_profile(weights, levels)


def apply_corrections(profile: Array, corrections: Mapping[int, float]) -> Array:
    """Return a copy of `profile` with the levels of `corrections`, which are by discipline index."""
    corrected_profile = profile.copy()
    corrected_profile[list(corrections)] = list(corrections.values())
    return corrected_profile


def _load_levels(resource_ids: Array) -> Array:
    """Return `resource_ids` × disciplines, with zeros for a resource that has been deleted."""
    levels_by_id = {
        pk: bytes(to_level_vector(degrees))
        for batch in batched(set(resource_ids.tolist()), RESOURCE_BATCH_SIZE, strict=False)
        for pk, degrees in Resource.objects.filter(pk__in=batch).values_list("pk", "degrees")
    }
    rows = (levels_by_id.get(pk, bytes(DISCIPLINE_COUNT)) for pk in resource_ids.tolist())
    return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, DISCIPLINE_COUNT)
