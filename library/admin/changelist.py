"""Counting and paging of the resource list, through indexes where the filters allow it."""

from functools import cached_property

from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from library.models.resources import Resource

MAX_SORTED_COUNT = 10_000
"""With more matches, a scan in id order soon fills a page. With fewer, sorting all their ids is faster."""


class FilteredPaginator(Paginator):
    """Queries withdrawn and available resources separately, because each has its own partial indexes."""

    def __init__(self, resources: QuerySet[Resource], per_page: int) -> None:
        super().__init__(resources, per_page)
        self.partitions = [resources.filter(withdrawn=value).order_by() for value in (False, True)]

    @cached_property
    def count(self) -> int:
        return sum(partition.count() for partition in self.partitions)

    def list_ids(self) -> list[int]:
        """Return all ids, in descending order."""
        return sorted((pk for part in self.partitions for pk in part.values_list("pk", flat=True)), reverse=True)


class ResourceChangeList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        if isinstance(self.paginator, FilteredPaginator) and self.result_count <= MAX_SORTED_COUNT:
            page_ids = list(Paginator(self.paginator.list_ids(), self.list_per_page).get_page(self.page_num))
        else:
            # A large OFFSET is fast only when the query selects nothing but ids.
            page_ids = list(self.result_list.values_list("pk", flat=True))
        self.result_list = Resource.objects.filter(pk__in=page_ids).defer("abstract", "subjects").order_by("-pk")
