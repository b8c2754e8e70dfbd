from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from library.admin.base import BaseAdmin
from library.harvesting import status, vanished
from library.harvesting.tasks import harvest_source, withdraw_vanished_records
from library.models.imports import FileSource, Source, UnnamedSource
from library.overdue_sources import get_expected_interval, is_overdue


class BaseSourceAdmin(BaseAdmin):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [_("%s (its resources stay in the catalogue)") % source for source in objs], {}, set(), []


@admin.register(Source)
class SourceAdmin(BaseSourceAdmin):
    fields = ("name", "url", "set_spec", "metadata_prefix", "prefix", "hours", "record_url")
    list_display = ("name", "hours", "completed", "describe_state")
    actions = ("harvest_now",)

    @admin.display(description=_("state"))
    def describe_state(self, source: Source) -> Any:
        return status.describe_state(source)

    def get_urls(self) -> list[URLPattern]:
        return [self.make_post_url("<int:pk>/harvest/", self.start_harvest, name="harvest"), *super().get_urls()]

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if source := context["original"]:
            discrepancies = status.find_discrepancies(source)
            context |= {
                "state": status.describe_state(source, discrepancies),
                "runs": source.imports.all()[:5],
                "has_warnings": bool(discrepancies.warnings),
                "vanished_count": discrepancies.vanished_count,
                "full_harvest_interval": vanished.FULL_HARVEST_INTERVALS.get(source.deletion_policy),
            }
        return super().render_change_form(request, context | {"show_save_and_add_another": False}, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Source, form: Any, change: bool) -> None:
        from library.harvesting import harvester

        obj.save(update_fields=form.changed_data if change else None)
        if set(form.changed_data) & set(harvester.REQUEST_FIELDS):
            harvester.reset_source(obj, is_reconfigured=True)
        if obj.is_due:
            harvest_source.enqueue(source_id=obj.pk)

    @admin.action(description=_("Harvest now"), permissions=["change"])
    def harvest_now(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        for source in sources:
            if source.paused_until and not source.is_due:
                messages.warning(request, f"{source}: {self.describe_state(source)}")
            else:
                harvest_source.enqueue(source_id=source.pk)
                messages.success(request, _("%s will be harvested in a moment.") % source)

    def start_harvest(self, request: HttpRequest, pk: int) -> HttpResponse:
        from library.harvesting import harvester

        source = self.get_object_or_404(request, str(pk))
        if "withdraw" in request.POST:
            withdraw_vanished_records.enqueue(source_id=pk)
            messages.success(request, _("The missing records will be withdrawn in a moment."))
            return redirect("admin:library_source_change", pk)
        if "everything" in request.POST:
            harvester.reset_source(source)
        self.harvest_now(request, Source.objects.filter(pk=pk))
        return redirect("admin:library_source_change", pk)


@admin.register(FileSource)
class FileSourceAdmin(BaseSourceAdmin):
    """Sources are created by `import_resources --source`. Librarians set their schedule and record URL."""

    fields = ("name", "completed", "hours", "record_url")
    readonly_fields = ("name", "completed")
    list_display = ("name", "get_schedule_label", "completed", "describe_state")
    actions = None

    @admin.display(description=_("expected"))
    def get_schedule_label(self, source: FileSource) -> Any:
        return dict(FileSource.Schedule.choices)[source.hours]

    @admin.display(description=_("state"))
    def describe_state(self, source: FileSource) -> Any:
        if not get_expected_interval(source):
            return _("Not monitored.")
        return _("Overdue.") if is_overdue(source) else _("Not overdue.")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


@admin.register(UnnamedSource)
class UnnamedSourceAdmin(BaseAdmin):
    fields = ("record_url", "prefix")
    list_display = ("get_prefix_label", "record_url")
    actions = None

    @admin.display(description=_("key prefix"))
    def get_prefix_label(self, source: UnnamedSource) -> str:
        return str(source)
