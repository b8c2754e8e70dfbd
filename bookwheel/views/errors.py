"""Responses to uncaught exceptions. Unlike a middleware's `process_exception`, they also cover other middleware."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django.views import defaults

from accounts.requests import is_api_request
from jobs.outages import Outage, find_outage

RETRY_AFTER_SECONDS = 30


def handle_server_error(request: HttpRequest) -> HttpResponse:
    if outage := find_outage(sys.exception()):
        return render_outage(request, outage)
    if is_api_request(request):
        return JsonResponse(
            {"detail": _("Something went wrong. The fault is ours, and it has been logged.")}, status=500
        )
    return defaults.server_error(request)


def handle_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django reports a session that the database cannot save as a bad request."""
    if outage := find_outage(exception):
        return render_outage(request, outage)
    return defaults.bad_request(request, exception)


def render_outage(request: HttpRequest, outage: Outage) -> HttpResponse:
    """Return a 503 response without a query: JSON for the API, and otherwise a page."""
    response: HttpResponse
    if is_api_request(request):
        response = JsonResponse({"detail": outage.kind.message})
    else:
        response = HttpResponse(render_to_string("503.html", {"message": outage.kind.message}))
    response.status_code = 503
    response["Retry-After"] = RETRY_AFTER_SECONDS
    add_never_cache_headers(response)
    return response
