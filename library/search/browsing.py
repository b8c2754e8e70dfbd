"""Lists the catalogue for an empty query."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from django.db.models import Count, F, Q, QuerySet, TextField
from django.db.models.functions import Cast

from library.arrays import Indices
from library.catalogue_version import get_catalogue_version
from library.models.resources import Resource
from library.search.facet_index import FacetIndex
from library.search.facets import FACET_FIELDS, Filters, build_facet_values
from library.search.inverted.snapshot import load_snapshot
from library.search.listing import list_catalogue
from library.search.results import SearchResults, SortOrder, load_resources

ORDERINGS = {
    SortOrder.RELEVANCE: [],
    SortOrder.NEWEST: [F("year").desc(nulls_last=True)],
    SortOrder.OLDEST: [F("year").asc(nulls_last=True)],
}


def browse_resources(filters: Filters, sort: str, page: slice) -> SearchResults:
    """Return the `page` of the available resources that pass `filters`, by `sort` and then last catalogued first."""
    snapshot = load_snapshot(lambda _resources, _limit: [])
    if snapshot.is_complete:
        return list_catalogue(snapshot, filters, sort, page)
    return _browse_table(filters, sort, page)


def _browse_table(filters: Filters, sort: str, page: slice) -> SearchResults:
    """Return the result of `browse_resources` without the inverted index. Counts and sorts scan the whole table."""
    year_bounds = {"year__gte": filters.year_from, "year__lte": filters.year_to}
    year_lookups = {lookup: year for lookup, year in year_bounds.items() if year is not None}
    in_year_range = Resource.objects.available().filter(**year_lookups)
    index, group_counts = _group_by_facets(in_year_range) if year_lookups else _group_catalogue(get_catalogue_version())
    total, facet_counts = index.count_resources(group_counts, filters)
    conditions = (_build_condition(name, values) for name, values in filters.facet_values.items())
    listed = in_year_range.alias(degrees_json=Cast("degrees", TextField())).filter(*conditions)
    ordered_ids = listed.order_by(*ORDERINGS[SortOrder(sort)], "-pk").values_list("pk", flat=True)
    resource_ids = list(ordered_ids[page.start : min(page.stop, total)]) if page.start < total else []
    return SearchResults(load_resources(resource_ids), total, facet_counts)


def _build_condition(facet_name: str, values: Collection[str]) -> Q:
    """Return the filter for any of `values`. SQLite has no containment lookup for JSON, so degrees match as text."""
    if facet_name != "discipline":
        return Q(**{f"{facet_name}__in": values})
    conditions = (
        Q(degrees_json__contains=f'["{slug}", ') & ~Q(degrees_json__contains=f'["{slug}", 0') for slug in values
    )
    return Q(*conditions, _connector=Q.OR)


def _group_by_facets(resources: QuerySet[Resource]) -> tuple[FacetIndex, Indices]:
    counts = Counter[tuple[str, ...]]()
    for *field_values, count in resources.values_list(*FACET_FIELDS).annotate(count=Count("*")):
        counts[build_facet_values(*field_values)] += count
    return FacetIndex(list(counts)), np.fromiter(counts.values(), int)


@lru_cache(maxsize=1)
def _group_catalogue(catalogue_version: float) -> tuple[FacetIndex, Indices]:
    """Return the facet groups of all available resources. `catalogue_version` is only the cache key."""
    return _group_by_facets(Resource.objects.available())
