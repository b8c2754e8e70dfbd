"""Pages for adding, editing, vetoing and removing the entries of a reading list."""

from contextlib import nullcontext

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.requests import AuthenticatedRequest
from library.models.resources import Resource
from library.search import search_catalogue
from library.templatetags.resources import shorten_text
from recommender.forms.list_edits import CitationForm, EntryForm, LinkForm
from recommender.models.reading_lists import Entry, ReadingList, Section
from recommender.reading_lists import additions, entries, lists
from recommender.reading_lists.external_works import get_citation
from recommender.reading_lists.meeting_notices import is_upcoming
from recommender.views.list_responses import (
    ID_PATTERN,
    parse_flags,
    preserve_posted_text,
    redirect_whole_page,
    redirect_with_error,
    render_form_page,
)

MAX_SEARCH_RESULTS = 10


def add_entry(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show the search and link forms. A POST adds the catalogue `resource`, or the work at `link`."""
    member, reading_list = lists.get_list_for_user(request.user, pk)
    section = _get_target_section(request, reading_list)
    form, error_message = LinkForm(request.POST if "link" in request.POST else None), ""
    try:
        if ID_PATTERN.fullmatch(request.POST.get("resource", "")):
            resource = get_object_or_404(Resource.objects.available(), pk=request.POST["resource"])
            return redirect(additions.add_resource(member, reading_list, resource, section))
        if form.is_valid():
            return redirect(additions.add_link(member, reading_list, **form.cleaned_data, section=section))
    except ValidationError as error:
        error_message = " ".join(error.messages)
    query = request.GET.get("q", "").strip()
    context = {
        "group": member.group,
        "list": reading_list,
        "section": section,
        "form": form,
        "error_message": error_message,
        "query": query,
        "matches": search_catalogue(query, limit=MAX_SEARCH_RESULTS, facets=False).resources if query else [],
    }
    return render(request, "reading_lists/add.html", context)


def add_citation(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    member, reading_list = lists.get_list_for_user(request.user, pk)
    form = CitationForm(request.POST or None)
    if form.is_valid():
        section = _get_target_section(request, reading_list)
        try:
            return redirect(additions.add_citation(member, reading_list, form.cleaned_data, section))
        except ValidationError as error:
            form.add_error(None, error)
    return render_form_page(request, reading_list, _("Add a work by its citation"), form)


@preserve_posted_text
def correct_citation(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    entry = entries.get_entry_for_user(request.user, pk)[1]
    if entry.resource_id:
        raise Http404
    form = CitationForm(request.POST or None, initial=get_citation(entry))
    if form.save_changes(lambda **changes: additions.correct_citation(entry, **changes)):
        return redirect(entry)
    return render_form_page(request, entry.reading_list, _("Correct the citation"), form, entry.get_absolute_url())


@preserve_posted_text
def edit_entry(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show and save the user's note on an entry, and the entry's meeting date and presenter."""
    member, entry = entries.get_entry_for_user(request.user, pk)
    form = EntryForm(request.POST or None, member.group, entries.get_entry_values(member, entry))
    outcomes: list[str] = []
    if form.save_changes(lambda **changes: outcomes.append(entries.update_entry(member, entry, **changes))):
        return _redirect_after_update(request, entry, outcomes[0])
    context = {"group": member.group, "list": entry.reading_list, "entry": entry, "form": form}
    return render(request, "reading_lists/plan.html", context)


@require_POST
@transaction.atomic
def mark_entry(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Set the posted flags. A veto that would hide a meeting or notes leads to its confirmation page instead."""
    member, entry = entries.get_entry_for_user(request.user, pk)
    entry, flags = entries.lock_entry(entry), parse_flags(request, "voted", "read", "vetoed")
    has_contributions = entry.meeting or entry.presenter_id or entry.marks.exclude(note="").exists()
    if flags.get("vetoed") and not entry.vetoed and has_contributions:
        return redirect_whole_page(request, reverse("entry-veto", args=[pk]))
    return _redirect_after_update(request, entry, entries.update_entry(member, entry, None, **flags))


def veto_entry(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    member, entry = entries.get_entry_for_user(request.user, pk)
    with transaction.atomic() if request.POST else nullcontext():
        if confirmation_page := _require_confirmation(request, entry, "reading_lists/confirm_veto.html"):
            return confirmation_page
        entries.update_entry(member, entry, vetoed=True)
    return redirect(entry)


def remove_entry(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    member, entry = entries.get_entry_for_user(request.user, pk)
    list_url = entry.reading_list.get_absolute_url()
    try:
        additions.require_removable(member, entry)
    except ValidationError as error:
        return redirect_with_error(request, list_url, error)
    with transaction.atomic() if request.POST else nullcontext():
        if confirmation_page := _require_confirmation(request, entry, "reading_lists/confirm_removal.html"):
            return confirmation_page
        additions.remove_entry(member, entry)
    messages.success(request, _("“%(title)s” was removed.") % {"title": shorten_text(entry.work.title, 120)})
    return redirect(list_url)


def _get_target_section(request: AuthenticatedRequest, reading_list: ReadingList) -> Section | None:
    """Return the section in the query string, or None if there is none or it has been deleted."""
    section_id = request.GET.get("section", "")
    return reading_list.sections.filter(pk=section_id).first() if ID_PATTERN.fullmatch(section_id) else None


def _require_confirmation(request: AuthenticatedRequest, entry: Entry, template_name: str) -> HttpResponse | None:
    """Return the confirmation page, or None if the user confirmed it with the entry's current meeting and notes."""
    entry = entries.lock_entry(entry) if request.POST else entry
    notes = list(entry.marks.exclude(note="").select_related("person").order_by("pk"))
    state = repr([entry.meeting, entry.presenter_id, [(mark.pk, mark.note) for mark in notes]])
    version = salted_hmac("entry-version", state, algorithm="sha256").hexdigest()
    if request.POST.get("version") == version:
        return None
    context = {
        "group": entry.reading_list.group,
        "list": entry.reading_list,
        "entry": entry,
        "notes": notes,
        "version": version,
        "is_outdated": bool(request.POST),
        "is_meeting_upcoming": is_upcoming(entry.meeting),
    }
    return render(request, template_name, context)


def _redirect_after_update(request: AuthenticatedRequest, entry: Entry, message: str) -> HttpResponse:
    """Redirect to `entry` or, if there is a `message`, to the top of its list, where that is displayed."""
    if not message:
        return redirect(entry)
    messages.info(request, message)
    return redirect_whole_page(request, entry.reading_list.get_absolute_url())


urlpatterns = [
    path("groups/lists/<int:pk>/add/", add_entry, name="reading-list-add"),
    path("groups/lists/<int:pk>/add/citation/", add_citation, name="reading-list-add-citation"),
    path("groups/entries/<int:pk>/", edit_entry, name="entry-plan"),
    path("groups/entries/<int:pk>/mark/", mark_entry, name="entry-mark"),
    path("groups/entries/<int:pk>/veto/", veto_entry, name="entry-veto"),
    path("groups/entries/<int:pk>/citation/", correct_citation, name="entry-citation"),
    path("groups/entries/<int:pk>/remove/", remove_entry, name="entry-remove"),
]
