"""Loading of the ranking model: the scorer, and the mapping between its indices and database ids."""

import mmap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from django.conf import settings
from django.db.models import Q

from jobs.storage.artifacts import Artifact
from library.arrays import find_indices
from library.changes.log import Mark
from library.models.resources import Resource
from recommender.data.corpus import load_catalogue
from recommender.data.editions import find_unlinked_edition_ids
from recommender.data.related_resources import search_related_ids
from recommender.data.withdrawals import load_withdrawn_ids
from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.ranking.reranking import rank_items
from recommender.engine.scoring import MIN_POSITIVE_RATING, Array, Arrays, Round, UserQuery
from recommender.models.comparisons import Comparison
from recommender.models.feedback import Feedback
from recommender.models.publications import Publication

RANKING_ARTIFACT = Artifact("ranking", schema_version=6, rebuild_task="recommender.train_ranking")
FALLBACK_ITEM_COUNT = 400
"""The fallback model has this many of the newest resources, and as many with the users' latest feedback."""
FALLBACK_USER_COUNT = 400
FALLBACK_ROUND_COUNT = 20
MAX_IDS_PER_ITEM = 8


@dataclass(frozen=True, eq=False)
class ServingModel:
    arrays: Arrays
    _availability: list[tuple[Array, Array]] = field(default_factory=list, init=False)
    """The latest result of `load_withdrawn_ids`, with the mask of the other items."""

    @cached_property
    def scorer(self) -> HybridScorer:
        return HybridScorer.from_arrays(self.arrays)

    @property
    def resource_ids(self) -> Array:
        """The resource id of each item index, ascending."""
        return self.arrays["resource_ids"]

    @property
    def person_ids(self) -> Array:
        """The person id of each user index, ascending."""
        return self.arrays["person_ids"]

    @property
    def training_start_time(self) -> float:
        """A Unix timestamp that identifies a trained model. The fallback model has none."""
        return self.arrays["start_time"].item()

    @property
    def catalogue_mark(self) -> Mark:
        """The revision of the catalogue that a trained model is up to date with."""
        return self.arrays["catalogue_mark"].item()

    def find_items(self, resource_ids: Array) -> Array:
        """Return the item index of each of `resource_ids`, or -1 where the model lacks it."""
        if (items_by_id := self._items_by_id) is None:
            return find_indices(self.resource_ids, resource_ids)
        return items_by_id.take(resource_ids, mode="clip").astype(np.intp)

    @cached_property
    def _items_by_id(self) -> Array | None:
        """The item index or -1 at each id, and a final -1 for all higher ids. None if the ids are too sparse."""
        max_id = int(self.resource_ids.max(initial=0))
        if max_id > MAX_IDS_PER_ITEM * len(self.resource_ids):
            return None
        items_by_id = np.full(max_id + 2, -1, np.int32)
        items_by_id[self.resource_ids] = np.arange(len(self.resource_ids))
        return items_by_id

    def get_item_indices(self, resource_ids: Iterable[int]) -> dict[int, int]:
        """Return the item index of each of `resource_ids` that the model contains, by id."""
        ids = list(resource_ids)
        indices = self.find_items(np.array(ids, np.int64)).tolist()
        return {pk: index for pk, index in zip(ids, indices, strict=True) if index >= 0}

    def get_user_index(self, person_id: int) -> int | None:
        index = int(find_indices(self.person_ids, np.array([person_id]))[0])
        return None if index < 0 else index

    def mask_available(self, excluded_ids: Iterable[int] = ()) -> Array:
        """Return a mask of the items that are neither currently withdrawn nor among `excluded_ids`."""
        withdrawn_ids = load_withdrawn_ids()
        mask = next((mask for ids, mask in self._availability[:] if ids is withdrawn_ids), None)
        if mask is None:
            mask = self.mask_excluding(withdrawn_ids)
            self._availability[:] = [(withdrawn_ids, mask)]
        return mask & self.mask_excluding(excluded_ids)

    def mask_excluding(self, resource_ids: Iterable[int]) -> Array:
        items = self.find_items(
            resource_ids if isinstance(resource_ids, np.ndarray) else np.fromiter(resource_ids, int)
        )
        mask = np.ones(len(self.resource_ids), bool)
        mask[items[items >= 0]] = False
        return mask


_cached_model: ServingModel | None = None


def load_trained_model() -> ServingModel | None:
    """Return the stored model, as the same object until it is replaced, or None if there is none."""
    global _cached_model
    if (arrays := RANKING_ARTIFACT.load()) is None:
        return None
    if settings.TEXT_MODEL and arrays["text_model"].item() not in ("", settings.TEXT_MODEL):
        return None  # The embeddings of topics would be in another space than those of the items.
    model = _cached_model
    if model is None or model.arrays is not arrays:
        model = _cached_model = ServingModel(arrays)
    return model


def load_serving_model(person_ids: Sequence[int] = (), *, positive_only: bool = False) -> ServingModel:
    """Return the trained model or, if there is none with any items, a fallback model for `person_ids`.

    With `positive_only`, their dismissals and low ratings have no effect on the fallback model.
    """
    model = load_trained_model()
    if model and len(model.resource_ids):
        return model
    return _build_fallback_model(person_ids[:FALLBACK_USER_COUNT], positive_only)


def is_catalogue_partly_served() -> bool:
    """Return whether lists come from the fallback model, and the catalogue has more resources than that can hold."""
    model = load_trained_model()
    return not (model and len(model.resource_ids)) and Resource.objects.available()[FALLBACK_ITEM_COUNT:].exists()


def warm_up_model() -> None:
    """Page in the trained model and rank once, so that a process's first request does not wait for either."""
    if model := load_trained_model():
        for array in model.arrays.values():
            array.ravel("K").view(np.uint8)[:: mmap.PAGESIZE].sum()  # Reads one byte of every page.
        query = UserQuery(saved=[0, 1], rounds=[Round([(0, 1, 3)])]).restrict_to_catalogue(len(model.resource_ids))
        rank_items(model.scorer, query, model.mask_excluding([]), limit=1)


def _build_fallback_model(person_ids: Sequence[int], positive_only: bool) -> ServingModel:
    """Fit a model, without interactions, on the newest and pinned resources and those near `person_ids`' histories."""
    newest_ids = Resource.objects.available().order_by("-pk").values_list("pk", flat=True)[:FALLBACK_ITEM_COUNT]
    feedback = Feedback.objects.filter(person__in=person_ids).order_by("-changed")
    if positive_only:
        is_positive = Q(saved=True) | Q(imported=True) | Q(rating__gte=MIN_POSITIVE_RATING)
        feedback = feedback.filter(is_positive).order_by("-pk")
    rounds = Comparison.objects.filter_answered().filter(person__in=person_ids).order_by("-pk")
    compared_ids = [pk for ids in rounds.values_list("resource_ids", flat=True)[:FALLBACK_ROUND_COUNT] for pk in ids]
    resource_ids = [*newest_ids, *feedback.values_list("resource", flat=True)[:FALLBACK_ITEM_COUNT], *compared_ids]
    if len(newest_ids) == FALLBACK_ITEM_COUNT and not positive_only:
        resource_ids += search_related_ids(person_ids)
    publications = Publication.objects.filter(person__in=person_ids, resource__isnull=False).order_by("-pk")
    resource_ids += publications.values_list("resource", flat=True)[:FALLBACK_ITEM_COUNT]
    edition_ids = find_unlinked_edition_ids(person_ids[0]) if len(person_ids) == 1 else ()
    resources = Resource.objects.filter(Q(pk__in=resource_ids) | Q(pinned=True))
    corpus, columns = load_catalogue(resources.exclude(pk__in=edition_ids))
    return ServingModel(HybridScorer().fit(corpus).to_arrays() | columns | {"person_ids": np.zeros(0, np.int64)})
