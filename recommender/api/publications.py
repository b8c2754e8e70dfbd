"""Endpoints for finding, confirming and removing the user's own publications."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import Endpoint, PageSerializer, StrictSerializer, attribute_errors_to, build_results_serializer
from library.orcid import lookup_orcid
from library.search.results import load_resources
from recommender.api.serializers import ResourceSerializer
from recommender.forms.ids import MAX_ID
from recommender.publications import candidates, service

MAX_QUERY_LENGTH = 1000


def _create_id_list_field(help_text: str) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_ID),
        required=False,
        min_length=1,
        max_length=candidates.MAX_ORCID_CANDIDATES,
        help_text=help_text,
    )


class OwnWorkSerializer(serializers.Serializer):
    title = serializers.CharField(source="work.title")
    year = serializers.IntegerField(source="work.year", allow_null=True)
    container = serializers.CharField(source="work.container")
    doi = serializers.CharField(source="work.doi")
    resource = serializers.SerializerMethodField(help_text="Null if the catalogue lacks the work.")

    @extend_schema_field(ResourceSerializer(allow_null=True))
    def get_resource(self, row: Any) -> Any:
        return ResourceSerializer(row.work).data if row.work.pk else None


class PublicationSerializer(OwnWorkSerializer):
    id = serializers.IntegerField()


class OrcidWorkSerializer(OwnWorkSerializer):
    put_code = serializers.IntegerField(help_text="ORCID's identifier of the work.")


class WorkSelectionSerializer(StrictSerializer):
    resources = _create_id_list_field("Resource ids.")
    orcid = serializers.CharField(required=False, max_length=MAX_QUERY_LENGTH)
    put_codes = _create_id_list_field("Works on the record of `orcid`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() not in ({"resources"}, {"orcid", "put_codes"}):
            raise serializers.ValidationError({"resources": _("Send either resources, or orcid and put_codes.")})
        return attrs


class CandidateQuerySerializer(PageSerializer):
    name = serializers.CharField(max_length=MAX_QUERY_LENGTH, help_text="Separate several names with a semicolon.")


class OrcidQuerySerializer(serializers.Serializer):
    orcid = serializers.CharField(max_length=MAX_QUERY_LENGTH)


class PublicationListEndpoint(Endpoint):
    @extend_schema(parameters=[PageSerializer], responses=build_results_serializer(PublicationSerializer, paged=True))
    def get(self, request: Request) -> Response:
        """List your confirmed publications, newest first."""
        return self.render_page(PublicationSerializer, service.get_publications(self.user))

    @extend_schema(request=WorkSelectionSerializer, responses={201: build_results_serializer(PublicationSerializer)})
    def post(self, request: Request) -> Response:
        """Confirm works as yours, and list those that were not confirmed before."""
        values = self.parse_body(WorkSelectionSerializer)
        if "resources" in values:
            publications = service.confirm_resources(self.user, values["resources"])
        else:
            publications = service.confirm_orcid_works(self.user, values["orcid"], values["put_codes"])
        return Response({"results": PublicationSerializer(publications, many=True).data}, status=201)

    @extend_schema(operation_id="me_publications_destroy_all", responses={204: None})
    def delete(self, request: Request) -> Response:
        """Remove all your publications."""
        service.remove_publications(self.user, self.user.publications.all())
        return Response(status=204)


class PublicationDetailEndpoint(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove a publication, and its effect on your profile."""
        get_object_or_404(self.user.publications, pk=pk)
        service.remove_publications(self.user, self.user.publications.filter(pk=pk))
        return Response(status=204)


class NameCandidatesEndpoint(Endpoint):
    @extend_schema(
        parameters=[CandidateQuerySerializer], responses=build_results_serializer(ResourceSerializer, paged=True)
    )
    def get(self, request: Request) -> Response:
        """List the resources under any form of a name that you have not confirmed, newest first."""
        parameters = self.parse_query(CandidateQuerySerializer)
        with attribute_errors_to("name"):
            resource_ids = candidates.find_ids_by_name(self.user, parameters["name"])
        resources = load_resources(resource_ids[parameters["offset"] :][: parameters["limit"]])
        return self.render_results(ResourceSerializer, resources, count=len(resource_ids))


class OrcidCandidatesEndpoint(Endpoint):
    @extend_schema(parameters=[OrcidQuerySerializer], responses=build_results_serializer(OrcidWorkSerializer))
    def get(self, request: Request) -> Response:
        """List up to 500 public works of an ORCID iD that you have not confirmed, newest first."""
        with attribute_errors_to("orcid"):
            record = lookup_orcid(self.parse_query(OrcidQuerySerializer)["orcid"])
        return self.render_results(OrcidWorkSerializer, candidates.list_orcid_candidates(self.user, record))


urlpatterns = [
    path("me/publications/", PublicationListEndpoint.as_view(), name="publications"),
    path("me/publications/<int:pk>/", PublicationDetailEndpoint.as_view(), name="publication"),
    path("me/publications/by-name/", NameCandidatesEndpoint.as_view(), name="publications-by-name"),
    path("me/publications/by-orcid/", OrcidCandidatesEndpoint.as_view(), name="publications-by-orcid"),
]
