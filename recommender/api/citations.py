from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from accounts.api.base import Endpoint
from library.citations import build_download_response
from library.formats.registry import EXPORT_FORMATS
from library.models.resources import load_resources_by_id
from recommender.forms.ids import MAX_ID
from recommender.reading_lists import entries, lists

MAX_CITATION_COUNT = 500
CSL_JSON_SCHEMA = {"type": "array", "items": {"type": "object"}}
FILE_RESPONSES = {
    (200, export_format.content_type): CSL_JSON_SCHEMA if name == "csl-json" else OpenApiTypes.STR
    for name, export_format in EXPORT_FORMATS.items()
}


class CitationQuerySerializer(serializers.Serializer):
    id = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_ID), max_length=MAX_CITATION_COUNT
    )
    format = serializers.ChoiceField(list(EXPORT_FORMATS))


class FileEndpoint(Endpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Ignore the `Accept` header, as the URL selects the file format. Errors are still rendered as JSON."""
        return super().perform_content_negotiation(request, force=True)


class ResourceCitationsEndpoint(FileEndpoint):
    @extend_schema(parameters=[CitationQuerySerializer], responses=FILE_RESPONSES)
    def get(self, request: Request) -> HttpResponse:
        """Export the resources as a file for a reference manager, in the order of `id`."""
        parameters = self.parse_query(CitationQuerySerializer)
        resource_by_id = load_resources_by_id(parameters["id"])
        resources = [resource_by_id[pk] for pk in parameters["id"] if pk in resource_by_id]
        return build_download_response(resources, parameters["format"], "citations")


class ReadingListCitationsEndpoint(FileEndpoint):
    @extend_schema(responses=FILE_RESPONSES)
    def get(self, request: Request, pk: int, kind: str) -> HttpResponse:
        """Export the reading list as `ris`, `bibtex`, `csl-json` or `csv`."""
        _membership, reading_list = lists.get_list_for_user(self.user, pk)
        return entries.export_citations(reading_list, kind)


urlpatterns = [
    path("citations/", ResourceCitationsEndpoint.as_view(), name="citations"),
    path(
        "reading-lists/<int:pk>/citations/<slug:kind>/",
        ReadingListCitationsEndpoint.as_view(),
        name="reading-list-citations",
    ),
]
