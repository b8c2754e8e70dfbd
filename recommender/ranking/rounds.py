"""The resources of a user's next comparison round."""

from django.db.models import QuerySet

from accounts.models.people import Person
from jobs.prepared_queries import PreparedQuery
from library.models.resources import Resource
from library.search.results import load_resources
from recommender.data.user_history import UserHistory
from recommender.engine.ranking.rounds import select_round_items
from recommender.models.comparisons import Comparison
from recommender.ranking.history_encoding import encode_history
from recommender.ranking.model import load_serving_model

ROUND_SIZE = 5


def select_round_resources(user: Person) -> list[Resource]:
    """Return up to ROUND_SIZE resources that `user` has not been shown. A new user's round starts with pinned ones."""
    model, history = load_serving_model([user.pk]), UserHistory.load(user.pk)
    encoded, seen_ids = encode_history(history, model), history.seen_resource_ids
    previous_rounds = _fetch_rounds(user.pk)
    shown_ids = {pk for (resource_ids,) in previous_rounds for pk in resource_ids}
    catalogue, selected = Resource.objects.available(), []
    if not previous_rounds and not encoded.has_preferences:
        pinned = catalogue.filter(pinned=True).order_by("pk")
        selected = [resource for resource in pinned if resource.pk not in seen_ids][:ROUND_SIZE]
    allowed = model.mask_available(seen_ids) & model.mask_excluding(
        [*shown_ids, *(resource.pk for resource in selected)]
    )
    items = select_round_items(model.scorer, encoded.query, allowed, ROUND_SIZE - len(selected))
    selected += load_resources(model.resource_ids[items].tolist())
    if len(selected) < ROUND_SIZE:
        excluded_ids = [*shown_ids, *history.dismissed, *history.publication_ids, *history.edition_ids]
        remaining = catalogue.exclude(pk__in=[*excluded_ids, *(resource.pk for resource in selected)])
        selected += remaining.order_by("-pk")[: ROUND_SIZE - len(selected)]
    return selected


@PreparedQuery
def _fetch_rounds(person_id: int) -> QuerySet[Comparison, tuple[list[int]]]:
    return Comparison.objects.exclude_deleted().filter(person=person_id).values_list("resource_ids")
