"""Suggesting a purchase, and the user's own suggestions."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext as _

from accounts.requests import AuthenticatedRequest
from library.models.resources import Resource
from recommender.forms.purchases import PurchaseSuggestionForm, build_initial_values
from recommender.models.purchases import PurchaseSuggestion
from recommender.purchases import service


def show_purchases(request: AuthenticatedRequest) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form, held_resource = PurchaseSuggestionForm(data, initial=build_initial_values(request.GET.dict())), None
    if form.is_valid():
        try:
            service.suggest_purchase(request.user, despite_match="despite_match" in request.POST, **form.cleaned_data)
        except service.AlreadyHeldError as error:
            held_resource = error.resource
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, _("Thank you. The librarians have your suggestion."))
            return redirect("purchases")
    return _render_page(request, form, held_resource)


def _render_page(
    request: AuthenticatedRequest, form: PurchaseSuggestionForm, held_resource: Resource | None = None
) -> HttpResponse:
    context = {"form": form, "held_resource": held_resource, "suggestions": request.user.purchase_suggestions.all()}
    return render(request, "recommender/purchases/page.html", context)


def withdraw_suggestion(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Delete the suggestion `pk`. Unless it has arrived, prefill the form with it, so that one click restores it.

    A redirect would put the citation in a URL, which access logs retain. Other forms on that page return here.
    """
    if request.method != "POST":
        return redirect("purchases")
    suggestion = get_object_or_404(request.user.purchase_suggestions, pk=pk)
    service.withdraw_suggestion(suggestion)
    if suggestion.status == PurchaseSuggestion.Status.ARRIVED:
        return redirect("purchases")
    messages.success(request, _("Withdrawn. To undo that, suggest it again below."))
    values = {name: value for name in service.CITATION_FIELDS if (value := getattr(suggestion, name))}
    return _render_page(request, PurchaseSuggestionForm(initial=values))


urlpatterns = [
    path("purchases/", show_purchases, name="purchases"),
    path("purchases/<int:pk>/withdraw/", withdraw_suggestion, name="withdraw-purchase"),
]
