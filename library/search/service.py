"""Catalogue search and browsing, with facet counts."""

from collections.abc import Collection
from dataclasses import replace

from library.search.facets import FACETS, Filters
from library.search.results import SearchResults, SortOrder


def search_catalogue(
    query: str,
    *,
    types: Collection[str] = (),
    disciplines: Collection[str] = (),
    languages: Collection[str] = (),
    year_from: int | None = None,
    year_to: int | None = None,
    sort: str = SortOrder.RELEVANCE,
    correct_spelling: bool = True,
    offset: int = 0,
    limit: int = 20,
    facets: bool = True,
) -> SearchResults:
    """Return a page of the available resources that fit `query` and the filters, in the `SortOrder` `sort`.

    An empty `query` matches all of them, most recently catalogued first.
    """
    from library.search.browsing import browse_resources  # Keeps numpy out of start-up.
    from library.search.ranking import rank_resources

    facet_values = zip(FACETS, (types, disciplines, languages), strict=True)
    filters = Filters({name: values for name, values in facet_values if values}, year_from, year_to)
    page = slice(offset, offset + limit)
    if query.strip():
        results = rank_resources(query, filters, sort, page, correct_spelling=correct_spelling)
    else:
        results = browse_resources(filters, sort, page)
    return results if facets else replace(results, facets={})
