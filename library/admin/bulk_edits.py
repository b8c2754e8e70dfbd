from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from library.admin.base import ReadOnlyAdmin
from library.bulk_edits.service import undo_edit
from library.linguistic import S5
from library.models.edits import BulkEdit
from library.models.resources import Resource

EXAMPLE_COUNT = 5


def describe_outcome(edit: BulkEdit) -> str:
    size, action = edit.size, BulkEdit.Action
    messages_by_action = {
        action.WITHDRAW: ngettext("%s resource is withdrawn.", "%s resources are withdrawn.", size),
        action.RESTORE: ngettext("%s resource is available.", "%s resources are available.", size),
        action.PIN: ngettext("%s resource is pinned.", "%s resources are pinned.", size),
        action.UNPIN: ngettext("%s resource is unpinned.", "%s resources are unpinned.", size),
        action.ACCEPT: ngettext("%s suggestion is accepted.", "%s suggestions are accepted.", size),
    }
    retag_message = ngettext("%s resource is retagged.", "%s resources are retagged.", size)
    return messages_by_action.get(action(edit.action), retag_message) % f"{size:,}"


def describe_undo(edit: BulkEdit) -> str:
    """Return the outcome of the finished undo of `edit`, with the number of resources that it did not change."""
    if not (kept_count := edit.count_kept_resources()):
        return gettext("This change is undone.")
    message = ngettext(
        "%(kept)s of %(size)s was left as it is, because a later change applies to it.",
        "%(kept)s of %(size)s were left as they are, because a later change applies to them.",
        kept_count,
    ) % {"kept": f"{kept_count:,}", "size": f"{edit.size:,}"}
    return f"{message} {gettext('The rest of this change is undone.')}" if kept_count < edit.size else message


class OriginFilter(admin.SimpleListFilter):
    """Lists either the bulk changes, by default, or the far more numerous single decisions of the review queue."""

    title, parameter_name = _("kind"), "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("queue", _("Single decisions in Suggestions"))]

    def choices(self, changelist: Any) -> Iterator[Any]:
        default_choice, *other_choices = super().choices(changelist)
        return iter([{**default_choice, "display": _("Bulk changes")}, *other_choices])

    def queryset(self, request: HttpRequest, queryset: QuerySet[BulkEdit]) -> QuerySet[BulkEdit]:
        return queryset.filter(is_queue_decision=self.value() == "queue")


@admin.register(BulkEdit)
class BulkEditAdmin(ReadOnlyAdmin):
    list_display = ("action", "size", "created", "describe_state")
    list_filter = (OriginFilter,)
    show_full_result_count = False

    @admin.display(description=_("state"))
    def describe_state(self, edit: BulkEdit) -> Any:
        return _("Undone") if edit.undone else _("Can be undone")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [self.make_post_url("<int:pk>/undo/", self.handle_undo, name="undo"), *super().get_urls()]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        edit = self.get_object_or_404(request, object_id)
        first_part_ids = edit.parts.order_by("pk").values_list("ids", flat=True).first() or []
        examples = Resource.objects.filter(pk__in=first_part_ids[:EXAMPLE_COUNT])
        is_replacing = edit.action == BulkEdit.Action.REPLACE
        return self.render_page(
            request,
            "report",
            edit,
            edit=edit,
            outcome=describe_undo(edit) if edit.undone else describe_outcome(edit),
            is_running=edit.pending_parts.exists(),
            levels=[(slug, S5.labels[level]) for slug, level in edit.levels.items() if level or not is_replacing],
            is_replacing=is_replacing,
            examples=examples,
            remaining_count=max(edit.size - EXAMPLE_COUNT, 0),
        )

    def handle_undo(self, request: HttpRequest, pk: int) -> HttpResponse:
        edit = self.get_object_or_404(request, str(pk))
        undo_edit(edit)
        return redirect(edit)
