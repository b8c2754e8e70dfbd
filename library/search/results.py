"""What a search is asked for, and what it returns."""

from dataclasses import dataclass

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from library.models.resources import Resource, load_resources_by_id
from library.search.facets import FacetCounts


class SortOrder(TextChoices):
    RELEVANCE = "relevance", _("Best match")
    NEWEST = "newest", _("Newest first")
    OLDEST = "oldest", _("Oldest first")


@dataclass(frozen=True)
class SearchResults:
    resources: list[Resource]
    total: int
    facets: FacetCounts
    """For each facet, (value, count) pairs under the other facets' filters, in descending order of count."""
    related_count: int = 0
    """How many of `total` lack some of the query's words."""
    corrected_query: str = ""
    """The query that these are the results of, if its spelling was corrected."""
    is_complete: bool = True
    """False while so many resources await indexing that some results may be missing."""

    @property
    def match_count(self) -> int:
        return self.total - self.related_count

    @property
    def by_meaning(self) -> bool:
        """Whether there are results, and none has all of the query's words."""
        return self.total > 0 and not self.match_count


def load_resources(resource_ids: list[int]) -> list[Resource]:
    """Return the resources with `resource_ids` in that order, omitting any that is withdrawn or deleted."""
    resources = map(load_resources_by_id(resource_ids).get, resource_ids)
    return [resource for resource in resources if resource and not resource.withdrawn]
