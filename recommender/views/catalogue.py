"""Catalogue search, resource pages and the onboarding search."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import path

from accounts.requests import AuthenticatedRequest
from accounts.visitors import allow_visitors, get_signed_in_user
from library.citations import build_meta_tags
from library.duplicates.redirects import redirect_merged_resource
from library.links import build_access_url
from library.models.resources import Resource
from library.record_urls import build_get_it_urls, build_record_urls
from library.search import SortOrder, search_catalogue
from recommender.feedback import get_feedback_by_resource
from recommender.forms.filters import SearchForm
from recommender.related.explanations import recommend_similar
from recommender.usage.attribution import get_surface, record_open
from recommender.views.exports import MAX_EXPORT_SIZE, build_export_response
from recommender.views.recommendation_lists import DEFAULT_LIST_SIZE, SIDEBAR_LIST_SIZE, render_recommendation_list

PAGE_SIZE = 20
ONBOARDING_RESULT_COUNT = 8


@allow_visitors
def show_catalogue(request: HttpRequest) -> HttpResponse:
    form, query = SearchForm(request.GET), request.GET.get("q", "")
    filters, options = form.get_filters(), form.get_options()
    run_search = partial(search_catalogue, query, **filters, **options)
    user = get_signed_in_user(request)
    if "export" in request.GET:
        if user is None:
            return redirect_to_login(request.get_full_path())
        results = run_search(limit=MAX_EXPORT_SIZE, facets=False)
        return build_export_response(request, results.resources, "catalogue")
    page_number = form.cleaned_data.get("page") or 1
    results = run_search(offset=(page_number - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    page = Paginator(range(results.total), PAGE_SIZE).get_page(page_number)
    if page.number != page_number:
        results = run_search(offset=(page.number - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    context = {
        "query": query,
        "parameters": form.cleaned_data,
        "is_filtered": any(value is not None for value in filters.values()),
        "results": results,
        "page": page,
        "sort": options["sort"],
        "sort_orders": SortOrder.choices,
        "feedback_by_resource": get_feedback_by_resource(user, results.resources),
        "get_it_urls": build_get_it_urls(results.resources),
        "max_export_size": MAX_EXPORT_SIZE,
    }
    return render(request, "recommender/catalogue/search.html", context)


def show_onboarding(request: AuthenticatedRequest) -> HttpResponse:
    """Offer the query `q` as a topic to follow, and its top search results as resources to save."""
    query = request.GET.get("q", "").strip()
    results = search_catalogue(query, limit=ONBOARDING_RESULT_COUNT, facets=False) if query else None
    resources = results.resources if results else []
    context = {
        "query": query,
        "results": results,
        "resources": resources,
        "feedback_by_resource": get_feedback_by_resource(request.user, resources),
    }
    return render(request, "recommender/catalogue/onboarding.html", context)


def _serve_resource(view: Callable[[Any, Resource], HttpResponse]) -> Callable[..., HttpResponse]:
    """Decorate `view` to receive the resource whose id is in the URL. A withdrawn one requires a sign-in."""

    @allow_visitors
    @redirect_merged_resource
    @wraps(view)
    def call_view(request: HttpRequest, pk: int) -> HttpResponse:
        resource = get_object_or_404(Resource, pk=pk)
        if resource.withdrawn and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return view(request, resource)

    return call_view


@_serve_resource
def show_resource(request: HttpRequest, resource: Resource) -> HttpResponse:
    if "export" in request.GET:
        return build_export_response(request, [resource], "citation")
    record_open(request, resource)
    context = {
        "resource": resource,
        "feedback": get_feedback_by_resource(get_signed_in_user(request), [resource]).get(resource.pk),
        "via": get_surface(request),
        "record_url": build_record_urls([resource]).get(resource.pk),
        "access_url": build_access_url(resource),
        "meta_tags": build_meta_tags(resource),
    }
    return render(request, "recommender/catalogue/resource.html", context)


@_serve_resource
def redirect_to_holding(request: HttpRequest, resource: Resource) -> HttpResponse:
    """Count "Get it" in a list as opening `resource`, and redirect to its target."""
    record_open(request, resource)
    return HttpResponseRedirect(build_get_it_urls([resource]).get(resource.pk) or resource.get_absolute_url())


@_serve_resource
def show_similar_resources(request: AuthenticatedRequest, resource: Resource) -> HttpResponse:
    limit = SIDEBAR_LIST_SIZE + 1 if request.htmx else DEFAULT_LIST_SIZE
    recommendations = recommend_similar(resource, get_signed_in_user(request), limit=limit)
    return render_recommendation_list(request, "similar", recommendations, seed_resource=resource)


urlpatterns = [
    path("catalogue/", show_catalogue, name="catalogue"),
    path("catalogue/<int:pk>/", show_resource, name="resource"),
    path("catalogue/<int:pk>/get/", redirect_to_holding, name="get-it"),
    path("catalogue/<int:pk>/similar/", show_similar_resources, name="similar"),
    path("start/", show_onboarding, name="head-start"),
]
