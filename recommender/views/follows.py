"""The pages of an author and a journal, and following them."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from accounts.requests import AuthenticatedRequest
from library.search.results import load_resources
from library.templatetags.resources import build_works_url
from recommender.arrivals import follows
from recommender.feedback import get_feedback_by_resource
from recommender.models.publications import Follow
from recommender.views.exports import MAX_EXPORT_SIZE, build_export_response

PAGE_SIZE = 20


@require_safe
def show_works(request: AuthenticatedRequest, kind: str) -> HttpResponse:
    """List the works of the author or journal in the parameter `name`."""
    try:
        name = follows.clean_name(kind, request.GET.get("name", ""))
    except ValidationError:
        raise Http404 from None
    resource_ids = follows.find_work_ids(kind, name)
    if "export" in request.GET:
        return build_export_response(request, load_resources(resource_ids[:MAX_EXPORT_SIZE]), kind)
    page = Paginator(resource_ids, PAGE_SIZE).get_page(request.GET.get("page"))
    resources = load_resources(list(page))
    context = {
        "kind": kind,
        "name": name,
        "page": page,
        "resources": resources,
        "max_export_size": MAX_EXPORT_SIZE,
        "is_followed": follows.get_follow(request.user, kind, name) is not None,
        "feedback_by_resource": get_feedback_by_resource(request.user, resources),
    }
    return render(request, "recommender/follows/works.html", context)


def show_follows(request: AuthenticatedRequest) -> HttpResponse:
    """List the user's follows. A POST follows or unfollows its `kind` and `name`, as `followed` says."""
    if request.method != "POST":
        return render(request, "recommender/follows/list.html", {"follows": request.user.follows.all()})
    kind, name = request.POST.get("kind", ""), request.POST.get("name", "")
    try:
        if request.POST.get("followed") == "true":
            name = follows.add_follow(request.user, kind, name).name
            messages.success(request, _("You now follow “%(name)s”.") % {"name": name})
        else:
            name = follows.clean_name(kind, name)
            follows.remove_follow(request.user, kind, name)
            messages.success(request, _("You no longer follow “%(name)s”.") % {"name": name})
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect("follows")
    return redirect(build_works_url(kind, name))


urlpatterns = [
    path("catalogue/author/", show_works, {"kind": Follow.Kind.AUTHOR.value}, name="author"),
    path("catalogue/journal/", show_works, {"kind": Follow.Kind.JOURNAL.value}, name="journal"),
    path("my-library/following/", show_follows, name="follows"),
]
