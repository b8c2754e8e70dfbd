"""A user's lists: recommendations and complementary resources."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.conf import settings

from accounts.models.people import Person
from library.linguistic import S9, TwoTuple
from library.models.resources import Resource
from recommender.data.id_arrays import fetch_id_array
from recommender.data.user_history import UserHistory
from recommender.engine.ranking.complementary import mask_complementary_items
from recommender.engine.ranking.registry import DEFAULT_RANKING, get_serving
from recommender.engine.ranking.reranking import RankedList
from recommender.engine.scoring import Array
from recommender.models.interests import Interest
from recommender.ranking.explanations import Explainer
from recommender.ranking.filters import Filters
from recommender.ranking.history_encoding import EncodedHistory, encode_history
from recommender.ranking.model import ServingModel, load_serving_model


@dataclass(frozen=True)
class Recommendation:
    resource: Resource
    relevance: TwoTuple
    reason: str


def recommend_resources(
    user: Person,
    *,
    limit: int = 20,
    filters: Filters | None = None,
    method: str | None = None,
    interest: Interest | None = None,
    history: UserHistory | None = None,
) -> list[Recommendation]:
    """Return up to `limit` recommendations for `user`, best first, or none if the history has no preferences.

    `method` is a key of RANKINGS, and `interest` overrides it with the default. Pass `history` if it is already loaded.
    """
    model, history = load_serving_model([user.pk]), history or UserHistory.load(user.pk)
    encoded = encode_history(history, model, [interest.pk] if interest else None)
    allowed = model.mask_available(history.seen_resource_ids) & (filters or Filters()).build_mask(model)
    rank_allowed = partial(_rank_history, model, encoded, limit, DEFAULT_RANKING if interest else method)
    return _build_recommendations(rank_allowed, allowed, Explainer(model, model.scorer, encoded, history))


def recommend_complementary(user: Person, limit: int = 6, first_page_ids: Sequence[int] = ()) -> list[Recommendation]:
    """Return the best recommendations for `user` from outside their main disciplines.

    They avoid the first page of the main list, which is ranked again unless it is passed as `first_page_ids`.
    """
    model, history = load_serving_model([user.pk]), UserHistory.load(user.pk)
    encoded = encode_history(history, model)
    available = model.mask_available(history.seen_resource_ids)
    first_page = np.fromiter(model.get_item_indices(first_page_ids).values(), np.intp) if first_page_ids else None
    allowed = mask_complementary_items(model.scorer, encoded.query, available, limit, first_page)
    rank_allowed = partial(_rank_history, model, encoded, limit, DEFAULT_RANKING)
    explainer = Explainer(model, model.scorer, encoded, history, is_complementary=True)
    return _build_recommendations(rank_allowed, allowed, explainer)


def recommend_for_users(filters_by_person_id: Mapping[int, Filters], limit: int) -> Iterator[tuple[int, list[int]]]:
    """Yield each person id with the resource ids that `recommend_resources` returns for that user and filters."""
    person_ids = list(filters_by_person_id)
    model = load_serving_model(person_ids)
    available = ~model.mask_excluding(fetch_id_array(Resource.objects.available()))
    for history in UserHistory.iterate(person_ids):
        filters = filters_by_person_id[history.person_id]
        allowed = available & model.mask_excluding(history.seen_resource_ids) & filters.build_mask(model)
        ranked_list = _rank_history(model, encode_history(history, model), limit, None, allowed)
        yield history.person_id, model.resource_ids[ranked_list.items].tolist()


def _rank_history(
    model: ServingModel, encoded: EncodedHistory, limit: int, method: str | None, allowed: Array
) -> RankedList:
    serving = get_serving(method or settings.RANKING)
    return serving.rank_items(
        model.scorer, encoded.query, allowed if encoded.has_preferences else np.zeros_like(allowed), limit
    )


def _build_recommendations(
    rank_allowed: Callable[[Array], RankedList], allowed: Array, explainer: Explainer
) -> list[Recommendation]:
    """Rank the `allowed` items and explain them. If a listed resource is deleted or just withdrawn, rank without it."""
    while True:
        ranked_list = rank_allowed(allowed)
        explanations = explainer.explain_list(ranked_list)
        if all(explanations):
            entries = zip(filter(None, explanations), ranked_list.relevance.tolist(), strict=True)
            return [Recommendation(resource, S9.to_two_tuple(beta), reason) for (resource, reason), beta in entries]
        allowed = allowed.copy()
        allowed[ranked_list.items[[explanation is None for explanation in explanations]]] = False
