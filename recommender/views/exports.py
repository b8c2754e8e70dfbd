from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse

from library.citations import build_download_response
from library.models.resources import Resource

MAX_EXPORT_SIZE = 2000
"""For results that the catalogue bounds, and not the user's own data."""


def build_export_response(request: HttpRequest, resources: Iterable[Resource], file_stem: str) -> HttpResponse:
    """Return `resources` as a download in the format that the `export` query parameter names."""
    return build_download_response(resources, request.GET["export"], file_stem)
