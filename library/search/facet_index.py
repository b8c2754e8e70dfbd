"""Filters and counts groups of resources. A group is a combination of one value for each of FACETS."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from library.arrays import Indices
from library.search.facets import FACETS, FacetCounts, Filters, split_facet_value


class _Facet(NamedTuple):
    """Pairs of a group and one of its values. Only disciplines can have several pairs for a group."""

    values: list[str]
    """Distinct and ascending."""
    groups: Indices
    value_indices: Indices


class FacetIndex:
    def __init__(self, group_values: Sequence[Sequence[str]]) -> None:
        self._group_count = len(group_values)
        self._facets = {
            name: _index_facet([split_facet_value(name, values[column]) for values in group_values])
            for column, name in enumerate(FACETS)
        }

    def select_groups(self, filters: Filters, ignored_facet: str = "") -> NDArray[np.bool_]:
        """Return whether each group passes the facet `filters`, other than that of `ignored_facet`."""
        is_selected = np.ones(self._group_count, bool)
        for name, accepted_values in filters.facet_values.items():
            if name != ignored_facet:
                is_selected &= self._match_values(self._facets[name], accepted_values)
        return is_selected

    def count_resources(self, group_counts: Indices, filters: Filters) -> tuple[int, FacetCounts]:
        """Return how many resources pass the facet `filters`, and each facet's counts under the others' filters."""
        facet_counts = {}
        for name, (values, groups, value_indices) in self._facets.items():
            selected_counts = group_counts * self.select_groups(filters, ignored_facet=name)
            counts = np.bincount(value_indices, selected_counts[groups]).astype(int).tolist()
            pairs = ((value, count) for value, count in zip(values, counts, strict=True) if value and count)
            facet_counts[name] = sorted(pairs, key=lambda pair: -pair[1])
        return int(group_counts[self.select_groups(filters)].sum()), facet_counts

    def _match_values(self, facet: _Facet, accepted_values: Collection[str]) -> NDArray[np.bool_]:
        is_accepted = np.array([value in accepted_values for value in facet.values], bool)
        return np.bincount(facet.groups[is_accepted[facet.value_indices]], minlength=self._group_count) > 0


def _index_facet(values_by_group: Sequence[list[str]]) -> _Facet:
    values, indices = np.unique([value for values in values_by_group for value in values], return_inverse=True)
    groups = np.array([group for group, values in enumerate(values_by_group) for _ in values], np.intp)
    return _Facet(values.tolist(), groups, indices)
