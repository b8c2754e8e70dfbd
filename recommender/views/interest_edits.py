"""Splitting and merging interests, and moving members. A preview shows what would change, and a POST confirms it."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext as _

from accounts.requests import AuthenticatedRequest
from recommender.forms.interests import MoveForm
from recommender.interests import editing
from recommender.interests.clustering import Member
from recommender.interests.service import load_members
from recommender.models.interests import Interest

MAX_PREVIEW_MEMBERS = 12


def handle_edit(view: Callable[[AuthenticatedRequest, Interest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass `view` the user's interest `pk`, and show any ValidationError on that interest's page."""

    @wraps(view)
    def run_view(request: AuthenticatedRequest, pk: int) -> HttpResponse:
        interest = get_object_or_404(request.user.interests, pk=pk, removed=None)
        try:
            return view(request, interest)
        except ValidationError as error:
            messages.error(request, error.messages[0])
            return redirect(interest)

    return run_view


@handle_edit
def show_split_proposal(request: AuthenticatedRequest, interest: Interest) -> HttpResponse:
    return _render_move_preview(request, interest, editing.propose_split(interest), None)


@handle_edit
def move_members(request: AuthenticatedRequest, interest: Interest) -> HttpResponse:
    """Move the selection. Its `preview` is posted too, because access logs would retain the saves in a URL."""
    if request.method != "POST":
        return redirect(interest)
    selection, target = MoveForm(request.POST, interest).get_values()
    if "preview" in request.POST:
        return _render_move_preview(request, interest, selection, target)
    move = editing.move_members(interest, selection, target, request.POST.get("name", ""))
    messages.success(request, _("Moved to “%s”.") % move.target.name)
    return redirect(move.target)


@handle_edit
def merge_interests(request: AuthenticatedRequest, interest: Interest) -> HttpResponse:
    _selection, target = MoveForm(request.POST if request.method == "POST" else request.GET, interest).get_values()
    if target is None:
        raise ValidationError(_("Choose the interest to merge with."))
    if request.method != "POST":
        return _render_move_preview(request, interest, editing.select_all_members(interest), target)
    move = editing.merge_interests(interest, target)
    messages.success(request, _("Merged into “%s”.") % move.target.name)
    return redirect(move.target)


def _render_move_preview(
    request: AuthenticatedRequest, source: Interest, selection: editing.Selection, target: Interest | None
) -> HttpResponse:
    moved_members, retained_members = editing.partition_members(source, selection, target)
    shared_ids = {pk for ids in request.user.memberships.values_list("interests", flat=True) for pk in ids}
    context = {
        "source": source,
        "target": target,
        "selection": selection,
        "moved": _summarize_members(moved_members),
        "retained": _summarize_members(retained_members),
        "is_source_shared": source.pk in shared_ids,
        "is_target_shared": bool(target and target.pk in shared_ids),
    }
    return render(request, "recommender/interests/confirm_move.html", context)


def _summarize_members(members: Sequence[Member]) -> dict[str, Any]:
    omitted_count = max(len(members) - MAX_PREVIEW_MEMBERS, 0)
    return {"members": load_members(members[:MAX_PREVIEW_MEMBERS]), "omitted_count": omitted_count}


urlpatterns = [
    path("profile/interests/<int:pk>/split/", show_split_proposal, name="split-interest"),
    path("profile/interests/<int:pk>/move/", move_members, name="move-interest-members"),
    path("profile/interests/<int:pk>/merge/", merge_interests, name="merge-interests"),
]
