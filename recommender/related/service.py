"""The works related to one resource, for the widget and for "More like this"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import batched, islice

import numpy as np
from django.db.models import Q, QuerySet

from jobs.prepared_queries import PreparedQuery
from library.arrays import find_indices
from library.catalogue_version import get_catalogue_version
from library.linguistic import S9, TwoTuple
from library.models.resources import Resource, load_resources_by_id
from recommender.data.corpus import load_catalogue
from recommender.engine.arrays import gather_rows
from recommender.engine.related import RelatedItems, SeedItem, rank_related_items
from recommender.engine.scoring import MIN_POSITIVE_RATING, Array
from recommender.engine.support import SUPPORT
from recommender.models.feedback import Feedback
from recommender.ranking.model import ServingModel, load_serving_model, load_trained_model
from recommender.related.editions import WorkSet

MAX_SAVER_COUNT = 500
"""Only this many of a resource's latest savers count, which bounds the cost of a request."""
SPARE_RESOURCE_COUNT = 3
"""Loaded beyond the limit, so that skipping an edition rarely costs another query."""


@dataclass(frozen=True)
class RelatedWork:
    resource: Resource
    relevance: TwoTuple
    signal: str
    """See `RelatedItems.signals`."""


def find_related_works(resource: Resource, limit: int, excluded_ids: Iterable[int] = ()) -> list[RelatedWork]:
    """Return up to `limit` available works related to `resource`, best first, with one edition of each."""
    model = _load_model()
    if not len(model.resource_ids):
        return []
    content, collaborative = model.scorer.content, model.scorer.collaborative
    if (item := model.get_item_indices([resource.pk]).get(resource.pk)) is not None:
        seed, savers = SeedItem.from_index(content, item), _load_savers(model, item)
    elif (corpus := load_catalogue(Resource.objects.filter(pk=resource.pk))[0]).item_count:
        seed, savers = SeedItem.from_corpus(content, corpus), np.zeros(0, int)
    else:
        return []
    allowed = model.mask_available(excluded_ids) & model.mask_excluding([resource.pk])
    ranking = rank_related_items(content, collaborative, seed, savers, allowed)
    return list(islice(_iterate_distinct_works(model, resource, ranking, limit + SPARE_RESOURCE_COUNT), limit))


def _load_model() -> ServingModel:
    model = load_trained_model()
    return model if model and len(model.resource_ids) else _load_fallback_model(get_catalogue_version())


@lru_cache(maxsize=1)
def _load_fallback_model(catalogue_version: float) -> ServingModel:
    """Fit the fallback model once for each `catalogue_version`, as anonymous requests must stay cheap."""
    return load_serving_model()


def _load_savers(model: ServingModel, item: int) -> Array:
    """Return the user indices of the savers of `item`, without those who have since retracted, opted out or erased."""
    _, trained_savers, _ = gather_rows(model.scorer.collaborative.item_users, np.array([item]))
    if len(trained_savers) < SUPPORT.min_users:
        return trained_savers[:0]
    person_ids = np.array(_fetch_saver_ids(int(model.resource_ids[item])), np.int64).ravel()
    return np.intersect1d(trained_savers, find_indices(model.person_ids, person_ids))


@PreparedQuery
def _fetch_saver_ids(resource_id: int) -> QuerySet[Feedback, tuple[int]]:
    is_positive = Q(saved=True) | Q(imported=True) | Q(rating__gte=MIN_POSITIVE_RATING)
    feedback = Feedback.objects.filter(is_positive, resource=resource_id, person__use_imported=True)
    return feedback.order_by("-pk").values_list("person")[:MAX_SAVER_COUNT]


def _iterate_distinct_works(
    model: ServingModel, seed: Resource, ranking: RelatedItems, batch_size: int
) -> Iterator[RelatedWork]:
    """Yield the available resources of `ranking` that are no edition of `seed` or of an earlier one."""
    works, title_hashes = WorkSet([seed]), set[int]()
    entries = zip(
        model.resource_ids[ranking.items].tolist(),
        model.scorer.content.title_hashes[ranking.items].tolist(),
        ranking.relevance.tolist(),
        ranking.signals.tolist(),
        strict=True,
    )
    for batch in batched(entries, batch_size, strict=False):
        resources = load_resources_by_id([resource_id for resource_id, *_ in batch])
        for resource_id, title_hash, relevance, signal in batch:
            if (
                (resource := resources.get(resource_id))
                and not resource.withdrawn
                and title_hash not in title_hashes
                and works.add_if_new(resource)
            ):
                title_hashes.add(title_hash)
                yield RelatedWork(resource, S9.to_two_tuple(relevance), signal)
