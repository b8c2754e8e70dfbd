"""Request parsing and responses that the pages for editing a reading list share."""

import re
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import Form
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from accounts.requests import AuthenticatedRequest
from recommender.models.reading_lists import ReadingList
from recommender.reading_lists.external_works import MAX_LENGTHS

type ObjectView = Callable[[AuthenticatedRequest, int], HttpResponse]

TEXT_FIELDS = ("note", "topic", "doi", *MAX_LENGTHS)
ID_PATTERN = re.compile("[0-9]{1,18}")
SHIFT_OFFSETS = {"up": -1, "down": 1}


def parse_flags(request: AuthenticatedRequest, *names: str) -> dict[str, bool]:
    """Return, for each of `names` that was posted, whether its value is "on"."""
    return {name: request.POST[name] == "on" for name in names if name in request.POST}


def redirect_whole_page(request: AuthenticatedRequest, url: str) -> HttpResponse:
    """Redirect to `url`. An htmx request loads it as a page, instead of swapping in a part of it."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def redirect_with_error(request: AuthenticatedRequest, url: str, error: ValidationError) -> HttpResponse:
    messages.error(request, " ".join(error.messages))
    return redirect_whole_page(request, url)


def render_form_page(
    request: AuthenticatedRequest, reading_list: ReadingList, heading: str, form: Form, cancel_url: str = ""
) -> HttpResponse:
    context = {"group": reading_list.group, "list": reading_list, "heading": heading, "form": form}
    return render(request, "reading_lists/form.html", context | {"cancel_url": cancel_url})


def preserve_posted_text(view: ObjectView) -> ObjectView:
    """Make the 404 page for a POST repeat the text that was typed, as another member may have deleted the object."""

    @wraps(view)
    def handle_request(request: AuthenticatedRequest, pk: int) -> HttpResponse:
        try:
            return view(request, pk)
        except Http404:
            if texts := [request.POST[name] for name in TEXT_FIELDS if request.POST.get(name)]:
                return render(request, "reading_lists/unsaved.html", {"texts": texts}, status=404)
            raise

    return handle_request
