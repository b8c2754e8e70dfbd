from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from library.admin.base import BaseAdmin
from library.models.resources import Discipline


@admin.register(Discipline)
class DisciplineAdmin(BaseAdmin):
    """Disciplines can be renamed, but not added or deleted: profiles are fixed-length vectors of them."""

    list_title = _("The names of the disciplines")
    list_display = ("get_slug", "name")
    list_display_links = None
    list_editable = ("name",)
    sortable_by = ()
    actions = None

    @admin.display(description=_("in files and the API"))
    def get_slug(self, discipline: Discipline) -> str:
        return discipline.slug

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_changelist_form(self, request: HttpRequest, **kwargs: Any) -> Any:
        class DisciplineForm(super().get_changelist_form(request, **kwargs)):  # type: ignore[misc]
            def __init__(self, *args: Any, **form_kwargs: Any) -> None:
                super().__init__(*args, **form_kwargs)
                # Compare with the rendered value, so that a stale page does not overwrite a concurrent rename.
                self.fields["name"].show_hidden_initial = True
                self.fields["name"].widget.attrs["aria-label"] = self.instance.slug

        return DisciplineForm
