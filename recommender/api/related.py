"""The anonymous endpoints behind the widget. They read no cookie and set none."""

import re
import secrets
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.urls import path
from django.utils.cache import patch_cache_control, patch_vary_headers
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.parsers import FormParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import Endpoint, build_results_serializer
from accounts.visitors import VisitorThrottle
from library.identifier_lookup import FINDERS, find_resource
from library.models.resources import Resource
from library.templatetags.resources import get_display_names
from recommender.forms.ids import MAX_ID
from recommender.models.usage import Metric, Surface
from recommender.related.links import build_visitor_urls
from recommender.related.service import find_related_works
from recommender.usage.events import record_usage

CACHE_MAX_AGE_SECONDS = 300
DEFAULT_LIMIT, MAX_LIMIT = 10, 100
MAX_IDENTIFIER_LENGTH = 1000
EVENT_METRICS = {"shown": Metric.SHOWN, "opened": Metric.OPENED}


def _build_identifier_field(pattern: str, message: Any) -> serializers.RegexField:
    """Return a field that checks only the form of an identifier: a wrong check digit makes an unknown work."""
    return serializers.RegexField(
        re.compile(pattern), required=False, max_length=MAX_IDENTIFIER_LENGTH, error_messages={"invalid": message}
    )


class RelatedQuerySerializer(serializers.Serializer):
    key = serializers.CharField(required=False, max_length=MAX_IDENTIFIER_LENGTH)
    isbn = _build_identifier_field(r"(?:\d\W?){9}[\dXx]", gettext_lazy("An ISBN has 10 or 13 digits."))
    doi = _build_identifier_field(r"10\.[\d.]+(?:/|%2[Ff]).", gettext_lazy("A DOI looks like 10.1000/182."))
    handle = _build_identifier_field(r".(?:/|%2[Ff]).", gettext_lazy("A handle looks like 20.500.12345/678."))
    limit = serializers.IntegerField(default=DEFAULT_LIMIT, min_value=1, max_value=MAX_LIMIT)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(identifier_types := attrs.keys() & FINDERS.keys()) != 1:
            raise serializers.ValidationError({"detail": _("Give exactly one of key, isbn, doi and handle.")})
        identifier_type = identifier_types.pop()
        return {"identifier_type": identifier_type, "identifier": attrs[identifier_type], "limit": attrs["limit"]}


class PublicResourceSerializer(serializers.Serializer):
    """The fields of a resource that need no sign-in."""

    id = serializers.IntegerField()
    key = serializers.CharField()
    title = serializers.CharField()
    authors = serializers.CharField()
    editors = serializers.CharField()
    year = serializers.IntegerField(allow_null=True)
    type = serializers.ChoiceField(Resource.Type.choices)
    language = serializers.CharField()
    container = serializers.CharField()


class RelatedWorkSerializer(serializers.Serializer):
    resource = PublicResourceSerializer()
    url = serializers.CharField(help_text="A page for the work that opens without signing in.")
    names = serializers.ListField(child=serializers.CharField(), help_text="The authors or else editors, for display.")


class WidgetEventSerializer(serializers.Serializer):
    event = serializers.ChoiceField(list(EVENT_METRICS))
    resources = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID), min_length=1, max_length=MAX_LIMIT
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Accept one resource per "opened" event, so that the rate limit on requests also limits the opens."""
        if attrs["event"] == "opened" and len(attrs["resources"]) > 1:
            message = self.fields["resources"].error_messages["max_length"].format(max_length=1)
            raise serializers.ValidationError({"resources": message})
        return attrs


class WidgetThrottle(VisitorThrottle):
    """Each endpoint has its own count, so that usage events never use up the quota for lists."""

    def get_rate(self) -> str:
        return settings.WIDGET_RATE

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"{type(view).__name__}:{super().get_cache_key(request, view)}"


class RelatedWorksMixin(Endpoint):
    def render_related_works(self) -> Response:
        query = self.parse_query(RelatedQuerySerializer)
        seed = find_resource(query["identifier_type"], query["identifier"])
        resources = [work.resource for work in find_related_works(seed, query["limit"])] if seed else []
        urls = build_visitor_urls(resources, self.request.build_absolute_uri("/").rstrip("/"))
        results = [
            {"resource": row, "url": urls[row.pk], "names": get_display_names(row.authors or row.editors)}
            for row in resources
        ]
        return self.render_results(RelatedWorkSerializer, results)


class WidgetEndpoint(Endpoint):
    """Answers requests from WIDGET_ORIGINS, from this site and without an origin, unless no origin is listed."""

    authentication_classes = ()
    permission_classes = ()
    throttle_classes = (WidgetThrottle,)

    def check_permissions(self, request: Request) -> None:
        if not settings.WIDGET_ORIGINS:
            raise NotFound(_("Related works are switched off: BOOKWHEEL_WIDGET_ORIGINS lists no origin."))
        origin = request.headers.get("Origin")
        if origin not in (None, f"{request.scheme}://{request.get_host()}", *settings.WIDGET_ORIGINS):
            raise PermissionDenied(_("This origin is not listed in BOOKWHEEL_WIDGET_ORIGINS."))

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        response = super().finalize_response(request, response, *args, **kwargs)
        patch_vary_headers(response, ["Origin"])
        if (origin := request.headers.get("Origin")) in settings.WIDGET_ORIGINS:
            response["Access-Control-Allow-Origin"] = origin
            response["Access-Control-Allow-Headers"] = "Content-Type"
            response["Access-Control-Expose-Headers"] = "Retry-After"
        return response


class RelatedWorksEndpoint(RelatedWorksMixin, WidgetEndpoint):
    @extend_schema(parameters=[RelatedQuerySerializer], responses=build_results_serializer(RelatedWorkSerializer))
    def get(self, request: Request) -> Response:
        """List the works related to the one with this key, ISBN, DOI or handle. An unknown work has none."""
        response = self.render_related_works()
        patch_cache_control(response, public=True, max_age=CACHE_MAX_AGE_SECONDS)
        return response


class WidgetEventsEndpoint(WidgetEndpoint):
    # A form needs no preflight request, which a browser could abandon when a click unloads the page.
    parser_classes = (FormParser,)

    @extend_schema(request=WidgetEventSerializer, responses={HTTPStatus.NO_CONTENT: None})
    def post(self, request: Request) -> Response:
        """Add related works that were shown or opened to the monthly usage totals."""
        body = self.parse_body(WidgetEventSerializer)
        resources = Resource.objects.filter(pk__in=body["resources"]).only("discipline")
        record_usage(EVENT_METRICS[body["event"]], Surface.WIDGET, resources, nonce=secrets.token_hex())
        return Response(status=HTTPStatus.NO_CONTENT)


urlpatterns = [
    path("related/", RelatedWorksEndpoint.as_view(), name="related"),
    path("related/events/", WidgetEventsEndpoint.as_view(), name="related-events"),
]
