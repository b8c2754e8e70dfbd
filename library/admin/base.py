"""Base classes for admins that render custom pages and POST endpoints."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.admin import ActionLocation
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

type View = Callable[..., HttpResponse]


class BaseAdmin(admin.ModelAdmin):
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    list_title: object = ""
    """Replaces Django's “Select … to change” title. Defaults to the model's plural name."""

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = self.list_title or capfirst(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only the lookups of `list_filter`. Others, such as `feedback__exact`, would leak users' activity."""
        allowed_lookups = {
            getattr(list_filter, "parameter_name", f"{list_filter}__exact") for list_filter in self.list_filter
        }
        return lookup in allowed_lookups and "\0" not in value

    def get_action_choices(
        self,
        request: HttpRequest,
        default_choices: Any = None,
        action_location: ActionLocation = ActionLocation.CHANGE_LIST,
    ) -> list[tuple[str, str]]:
        return super().get_action_choices(request, [("", _("Choose an action…"))], action_location)

    def render_page(self, request: HttpRequest, template: str, title: object, **context: Any) -> TemplateResponse:
        """Render `admin/library/<model name>/<template>.html` with the admin site's context."""
        context = {**self.admin_site.each_context(request), "opts": self.opts, "title": title, **context}
        return TemplateResponse(request, f"admin/library/{self.opts.model_name}/{template}.html", context)

    def make_post_url(self, route: str, view: View, *, name: str, permission: str = "change") -> URLPattern:
        """Return a POST-only pattern for `view` that requires `permission`, named `<app>_<model>_<name>`."""

        @wraps(view)
        def call_view(request: HttpRequest, **kwargs: Any) -> HttpResponse:
            self.require_permission(request, permission)
            return view(request, **kwargs)

        url_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(route, self.admin_site.admin_view(require_POST(call_view)), name=url_name)

    def require_permission(self, request: HttpRequest, permission: str) -> None:
        if not request.user.has_perm(f"{self.opts.app_label}.{permission}_{self.opts.model_name}"):
            raise PermissionDenied

    def get_object_or_404(self, request: HttpRequest, object_id: str) -> Any:
        """Return the instance `object_id`, after checking the view permission."""
        self.require_permission(request, "view")
        if (instance := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        return instance


class ReadOnlyAdmin(BaseAdmin):
    """An admin for log-like models, whose instances can be listed and viewed but not edited or deleted."""

    actions = None
    sortable_by = ()

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
