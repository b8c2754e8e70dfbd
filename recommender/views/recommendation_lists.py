"""Rendering shared by the pages that list recommendations."""

import re
from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import SimpleLazyObject

from accounts.models.people import Person
from accounts.requests import AuthenticatedRequest
from accounts.visitors import get_signed_in_user
from library.duplicates.redirects import find_merge_target_id
from library.models.resources import Resource, load_resources_by_id
from library.record_urls import build_get_it_urls
from recommender.arrivals.follows import Arrival
from recommender.feedback import get_feedback_by_resource
from recommender.models.usage import Surface
from recommender.usage.attribution import record_shown_list
from recommender.views.exports import build_export_response

DEFAULT_LIST_SIZE = 12
SIDEBAR_LIST_SIZE = 4
SHOWN_IDS_PATTERN = re.compile(r"[0-9]{1,18}(?:-[0-9]{1,18}){0,99}")


def parse_shown_ids(text: str) -> list[int]:
    """Return the resource ids in `text`, the `shown_ids` of a list's context. Raise `Http404` if it is malformed."""
    if text and not SHOWN_IDS_PATTERN.fullmatch(text):
        raise Http404
    return list(map(int, text.split("-"))) if text else []


def load_shown_resources(request: HttpRequest) -> list[Resource]:
    """Return the resources in the posted `shown` field, in order. Raise `Http404` if it is malformed.

    Feedback changes a list, so the forms that export or extend one name the entries that its page displays. They
    are posted, because access logs and the browser's history would retain a URL.
    """
    if not (resource_ids := parse_shown_ids(request.POST.get("shown", ""))):
        return []
    existing_ids = set(Resource.objects.filter(pk__in=resource_ids).values_list("pk", flat=True))
    current_ids = dict.fromkeys(pk if pk in existing_ids else find_merge_target_id(pk) for pk in resource_ids)
    resource_by_id = load_resources_by_id(list(filter(None, current_ids)))
    return [resource_by_id[pk] for pk in current_ids if pk in resource_by_id]


def export_recommendations(request: HttpRequest, recommendations: Sequence[Arrival], file_stem: str) -> HttpResponse:
    """Return a download of the resources in the posted `shown` field or, without it, of `recommendations`.

    A visitor's `shown` is ignored, because it can name any resources, including withdrawn ones.
    """
    shown_resources = load_shown_resources(request) if request.user.is_authenticated else []
    resources = shown_resources or [recommendation.resource for recommendation in recommendations]
    return build_export_response(request, resources, file_stem)


def build_list_context(user: Person | None, recommendations: Sequence[Arrival]) -> dict[str, Any]:
    """Return the context that `recommender/lists/_list.html` requires."""
    resources = [recommendation.resource for recommendation in recommendations]
    return {
        "recommendations": recommendations,
        "feedback_by_resource": get_feedback_by_resource(user, resources),
        "get_it_urls": SimpleLazyObject(lambda: build_get_it_urls(resources)),
        "via": Surface.LIST if user else None,
        "shown_ids": "-".join(str(resource.pk) for resource in resources) if user else "",
    }


def render_recommendation_list(
    request: AuthenticatedRequest, list_name: str, recommendations: Sequence[Arrival], **extra_context: Any
) -> HttpResponse:
    """Return `recommendations` as an export file, a sidebar fragment for htmx, or a full page.

    `list_name` names both the template and the export file.
    """
    if "export" in request.GET:
        return export_recommendations(request, recommendations, list_name)
    layout = "recommender/lists/_sidebar_layout.html" if request.htmx else "recommender/lists/page_layout.html"
    user = get_signed_in_user(request)
    record_shown_list(user, recommendations)
    context = {
        **build_list_context(user, recommendations),
        **extra_context,
        "layout": layout,
        "is_compact": bool(request.htmx),
    }
    return render(request, f"recommender/lists/{list_name}.html", context)
