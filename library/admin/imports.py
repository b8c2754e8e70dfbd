from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from library.admin.base import ReadOnlyAdmin
from library.admin.import_forms import PreviewForm, UploadForm
from library.formats import limits
from library.formats.errors import ParseError
from library.formats.tables import write_table
from library.models.imports import COUNT_FIELDS, Import
from library.models.resources import Resource
from library.uploads import cleanup, service

REMARKS_PER_PAGE = 100


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ("name", "created", "state", *COUNT_FIELDS, "withdrawn")

    def get_urls(self) -> list[URLPattern]:
        post_views = {
            "start": self.start_import,
            "again": self.repeat_import,
            "discard": self.discard_import,
            "preview": self.refresh_preview,
        }
        remarks_view = self.admin_site.admin_view(self.download_remarks)
        return [
            *(
                self.make_post_url(f"<int:pk>/{name}/", view, name=name, permission="add")
                for name, view in post_views.items()
            ),
            path("<int:pk>/remarks.csv", remarks_view, name="library_import_remarks"),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        self.require_permission(request, "add")
        form = UploadForm(request.POST or None, request.FILES or None)
        if form.is_valid():
            file = form.cleaned_data["file"]
            try:
                limits.check_file_size(file.size)
                return redirect(service.receive_upload(file, file.name, form.cleaned_data["prefix"]))
            except ParseError as error:
                form.add_error("file", str(error))
        max_megabytes = limits.MAX_FILE_SIZE // limits.MB
        return self.render_page(request, "upload", _("Upload records"), form=form, max_megabytes=max_megabytes)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        run = self.get_object_or_404(request, object_id)
        return self._render_import(request, run, PreviewForm(instance=run))

    def refresh_preview(self, request: HttpRequest, pk: int) -> HttpResponse:
        return self._submit_preview_form(request, pk, service.preview_import)

    def start_import(self, request: HttpRequest, pk: int) -> HttpResponse:
        return self._submit_preview_form(request, pk, service.start_import)

    def _submit_preview_form(self, request: HttpRequest, pk: int, action: Callable[[Import], None]) -> HttpResponse:
        """Call `action` on the unstarted import `pk` with the submitted prefix and columns, or show their errors."""
        run = self.get_object_or_404(request, str(pk))
        if not run.started:
            if not (form := PreviewForm(request.POST, instance=run)).is_valid():
                return self._render_import(request, run, form)
            action(run)
        return redirect(run)

    def _render_import(self, request: HttpRequest, run: Import, form: PreviewForm) -> HttpResponse:
        return self.render_page(
            request,
            "report" if run.started else "preview",
            run,
            run=run,
            page=Paginator(run.remarks.all(), REMARKS_PER_PAGE).get_page(request.GET.get("page")),
            sample=[Resource(**values) for values in run.sample],
            is_partial=run.record_count >= service.PREVIEW_RECORD_COUNT,
            form=form,
        )

    def repeat_import(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = self.get_object_or_404(request, str(pk))
        if not run.stored:
            messages.error(request, _("The file is no longer stored. Upload it again."))
        return redirect(service.clone_import(run) if run.stored else run)

    def discard_import(self, request: HttpRequest, pk: int) -> HttpResponse:
        cleanup.discard_import(self.get_object_or_404(request, str(pk)))
        return redirect("admin:library_import_changelist")

    def download_remarks(self, request: HttpRequest, pk: int) -> HttpResponse:
        remarks = self.get_object_or_404(request, str(pk)).remarks.iterator()
        headers = {"Content-Disposition": f'attachment; filename="import-{pk}.csv"'}
        response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8", headers=headers)
        rows = ((remark.place, remark.outcome, remark.cause) for remark in remarks)
        write_table(response, ("place", "outcome", "cause"), rows)
        return response
