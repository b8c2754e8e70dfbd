from dataclasses import dataclass
from datetime import datetime

import numpy as np

from library.disciplines import SLUG_INDEX
from library.models.resources import Resource
from recommender.data.corpus import TYPE_CODES
from recommender.engine.scoring import Array
from recommender.ranking.model import ServingModel


@dataclass(frozen=True)
class Filters:
    """A resource must match every field that is set, and any value of a tuple. A year bound excludes undated ones."""

    types: tuple[str, ...] = ()
    year_from: int | None = None
    year_to: int | None = None
    languages: tuple[str, ...] = ()
    disciplines: tuple[str, ...] = ()
    catalogued_after: datetime | None = None
    resource_ids: tuple[int, ...] = ()

    def is_match(self, resource: Resource) -> bool:
        """Return whether `resource` matches. Unlike `build_mask`, this needs no model that contains it."""
        year = resource.year
        return (
            (not self.types or resource.type in self.types)
            and (self.year_from is None or bool(year and year >= self.year_from))
            and (self.year_to is None or bool(year and year <= self.year_to))
            and (not self.languages or resource.language in self.languages)
            and (not self.disciplines or any(degree.slug in self.disciplines for degree in resource.disciplines))
            and (not self.catalogued_after or resource.created > self.catalogued_after)
            and (not self.resource_ids or resource.pk in self.resource_ids)
        )

    def build_mask(self, model: ServingModel) -> Array:
        """Return a mask of the items of `model` that match."""
        content, arrays, mask = model.scorer.content, model.arrays, np.ones(len(model.resource_ids), bool)
        if self.types:
            mask &= np.isin(content.types, [TYPE_CODES.get(name, -1) for name in self.types])
        if self.year_from is not None:
            mask &= (content.years != 0) & (content.years >= self.year_from)
        if self.year_to is not None:
            mask &= (content.years != 0) & (content.years <= self.year_to)
        if self.languages:
            mask &= np.isin(arrays["language_codes"], self.languages)[arrays["language_indices"]]
        if self.disciplines:
            mask &= content.mask_disciplines([SLUG_INDEX[slug] for slug in self.disciplines], min_level=1)
        if self.catalogued_after:
            mask &= arrays["creation_times"] > self.catalogued_after.timestamp()
        if self.resource_ids:
            mask &= np.isin(model.resource_ids, self.resource_ids)
        return mask
