"""Filters, counts and sorts documents of a snapshot, and loads one page of them."""

import numpy as np

from library.arrays import Ids, Indices
from library.search.facets import Filters
from library.search.inverted.snapshot import Snapshot
from library.search.results import SearchResults, SortOrder, load_resources
from library.search.scoring import Results

SCORE_RESOLUTION = 1e-4
"""Scores are rounded to this, so that the order does not depend on the order of floating-point additions."""
YEAR_SHIFT = 32


def list_results(snapshot: Snapshot, results: Results, filters: Filters, sort: str, page: slice) -> SearchResults:
    """Return the `page` of the `results` that pass `filters`, in the order `sort`."""
    groups, is_listed = snapshot.groups.take(results.documents), snapshot.select_years(filters).take(results.documents)
    total, facet_counts = snapshot.facet_index.count_resources(snapshot.count_groups(groups[is_listed]), filters)
    if filters.facet_values:
        is_listed &= snapshot.facet_index.select_groups(filters).take(groups)
    documents = results.documents[is_listed]
    sort_keys = np.rint(results.scores[is_listed] / SCORE_RESOLUTION).astype(np.int64)
    if sort != SortOrder.RELEVANCE:
        sort_keys += _compute_year_keys(snapshot.years.take(documents), sort)
    return SearchResults(
        load_resources(_select_page(snapshot.ids.take(documents), sort_keys, page)),
        total,
        facet_counts,
        related_count=int(np.count_nonzero(results.is_related & is_listed)),
        is_complete=snapshot.is_complete,
    )


def list_catalogue(snapshot: Snapshot, filters: Filters, sort: str, page: slice) -> SearchResults:
    """Like `list_results`, for all available documents with equal scores."""
    is_listed, group_counts = snapshot.is_available, snapshot.group_counts
    if filters.has_year_range:
        is_listed = is_listed & snapshot.select_years(filters)
        group_counts = snapshot.count_groups(snapshot.groups[is_listed])
    total, facet_counts = snapshot.facet_index.count_resources(group_counts, filters)
    if page.start >= min(page.stop, total):
        return SearchResults([], total, facet_counts)
    if filters.facet_values:
        is_listed = is_listed & snapshot.facet_index.select_groups(filters).take(snapshot.groups)
    ids = snapshot.ids[is_listed]
    sort_keys = ids if sort == SortOrder.RELEVANCE else _compute_year_keys(snapshot.years[is_listed], sort)
    return SearchResults(load_resources(_select_page(ids, sort_keys, page)), total, facet_counts)


def _compute_year_keys(years: Indices, sort: str) -> Ids:
    """Return keys that outweigh any score and descend in the order `sort`, with NO_YEAR last."""
    # NO_YEAR is the lowest int16, which is its own negation.
    return (-years if sort == SortOrder.OLDEST else years).astype(np.int64) << YEAR_SHIFT


def _select_page(ids: Ids, sort_keys: Ids, page: slice) -> list[int]:
    """Return the `page` of `ids`, in descending order of `sort_keys` and then of id."""
    if not 0 <= page.start < (count := min(page.stop, len(ids))):
        return []
    threshold = np.partition(sort_keys, -count)[-count]
    is_above = sort_keys > threshold
    ids_above, tied_ids = ids[is_above], ids[sort_keys == threshold]
    tied_count = count - len(ids_above)
    last_ids = np.sort(np.partition(tied_ids, -tied_count)[-tied_count:])
    order = np.lexsort((ids_above, sort_keys[is_above]))
    return np.concatenate([last_ids, ids_above[order]])[::-1][page].tolist()
