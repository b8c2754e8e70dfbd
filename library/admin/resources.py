from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from library.admin import actions
from library.admin.base import BaseAdmin
from library.admin.changelist import FilteredPaginator, ResourceChangeList
from library.admin.filters import DisciplineFilter, StatusFilter
from library.admin.paste_form import PasteForm
from library.admin.resource_form import ResourceForm
from library.admin.suggestions import get_return_url
from library.classmarks import find_invalid_ddc_numbers
from library.duplicates.lookup import find_matching_resource
from library.duplicates.redirects import find_merge_target_id
from library.duplicates.tasks import find_duplicates
from library.formats import cleaning, vocabulary
from library.formats.records import format_ddc_warning
from library.indexing.tasks import index_catalogue
from library.models.edits import BulkEdit
from library.models.resources import Resource
from library.search import filter_by_query


@admin.register(Resource)
class ResourceAdmin(BaseAdmin):
    form = ResourceForm
    actions = actions.ACTIONS
    list_display = ("title",)
    list_filter = (StatusFilter, "type", DisciplineFilter)
    ordering = ("-pk",)
    sortable_by = ()
    search_fields = ("title",)
    search_help_text = _("Words of a title, an author or a subject, or a key, a DOI or an ISBN.")
    show_full_result_count = False
    list_max_show_all = 0

    def get_urls(self) -> list[URLPattern]:
        return [
            self.make_post_url("paste/", self.paste_citation, name="paste", permission="add"),
            self.make_post_url("<int:pk>/restore/", self.restore_resource, name="restore", permission="delete"),
            *super().get_urls(),
        ]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return ResourceChangeList

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any) -> Paginator:
        """A search or a discipline has an index of its own, so two queries would only double its cost."""
        has_partial_index = "type__exact" in request.GET or request.GET.get("status") == "suggested"
        has_own_index = request.GET.get("q") or request.GET.get("discipline")
        return (FilteredPaginator if has_partial_index and not has_own_index else Paginator)(queryset, per_page)

    def get_actions(
        self, request: HttpRequest, action_location: admin.ActionLocation = admin.ActionLocation.CHANGE_LIST
    ) -> dict[str, Any]:
        actions = super().get_actions(request, action_location)
        return {name: action for name, action in actions.items() if name != "delete_selected"}

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[QuerySet, bool]:
        return filter_by_query(queryset, search_term), False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Resource]:
        """Lock the row when a form is saved, so that it cannot change between the conflict check and the write."""
        is_saving = "seen" in request.POST and "_suggest" not in request.POST
        return Resource.objects.select_for_update(no_key=True) if is_saving else Resource.objects.all()

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        if object_id and (target_id := find_merge_target_id(object_id)):
            if request.method == "POST":
                messages.warning(request, _("Nothing was saved: that resource has been merged into this one."))
            return redirect(reverse("admin:library_resource_change", args=[target_id], query=request.GET))
        if "_suggest" in request.POST:
            return self.suggest_disciplines(request, self.get_object_or_404(request, object_id) if object_id else None)
        return super().changeform_view(request, object_id, *args, **kwargs)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return self.render_form(request, context["adminform"].form, PasteForm())

    def render_form(
        self, request: HttpRequest, form: ResourceForm, paste_form: PasteForm, **context: Any
    ) -> HttpResponse:
        self.require_permission(request, "add" if form.is_new else "change")
        title = _("Add a resource") if form.is_new else Truncator(form.initial["title"]).chars(120)
        context["return_url"] = get_return_url(request)
        return self.render_page(
            request, "form", title, form=form, paste_form=paste_form, resource=form.instance, **context
        )

    def get_form(self, *args: Any, **kwargs: Any) -> type[ResourceForm]:
        return ResourceForm

    def save_model(self, request: HttpRequest, obj: Resource, form: Any, change: bool) -> None:
        obj.save()
        for classmark in find_invalid_ddc_numbers(obj.ddc) if "ddc" in form.edited_fields else ():
            messages.warning(request, format_ddc_warning(classmark))
        index_catalogue.enqueue()
        if not change:
            find_duplicates.enqueue()

    def response_add(self, request: HttpRequest, obj: Resource, post_url_continue: str | None = None) -> HttpResponse:
        if duplicate := obj.doi and Resource.objects.filter(doi=obj.doi).exclude(pk=obj.pk).first():
            messages.warning(request, _("“%s” has the same DOI. Look under Duplicates in a moment.") % duplicate)
        return super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: Resource) -> HttpResponse:
        response = super().response_change(request, obj)
        if return_url := get_return_url(request):
            return redirect(request.get_full_path() if "_continue" in request.POST else return_url)
        return response

    def suggest_disciplines(self, request: HttpRequest, resource: Resource | None) -> HttpResponse:
        """Render the submitted form again, unsaved, with the tagger's suggestions in the grid."""
        from library.tagging.suggestions import suggest_levels

        form = ResourceForm(request.POST, instance=resource)
        text_fields = ("title", "abstract", "subjects", "container", "publisher")
        draft = Resource(**{name: cleaning.normalize_text(request.POST.get(name, "")) for name in text_fields})
        draft.language = vocabulary.normalize_language(request.POST.get("language", ""))
        suggested_levels = suggest_levels(draft) if draft.title else {}
        form.prefill_suggestions(suggested_levels)
        return self.render_form(request, form, PasteForm(), is_suggesting=True, suggested_levels=suggested_levels)

    def paste_citation(self, request: HttpRequest) -> HttpResponse:
        """Render the add form, prefilled from the pasted DOI or citation."""
        paste_form = PasteForm(request.POST)
        if not paste_form.is_valid():
            return self.render_form(request, ResourceForm(), paste_form)
        record = paste_form.cleaned_data["pasted"]
        for warning in record.warnings:
            messages.warning(request, warning)
        form = ResourceForm(initial=record.values | {"key": record.key})
        return self.render_form(request, form, PasteForm(), is_prefilled=True, duplicate=find_matching_resource(record))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        self.require_permission(request, "delete")
        resource = self.get_object_or_404(request, object_id)
        if request.method != "POST":
            return self.render_page(request, "withdraw", _("Withdraw this resource?"), resource=resource)
        actions.start_bulk_edit(request, BulkEdit.Action.WITHDRAW, Resource.objects.filter(pk=resource.pk))
        self.log_change(request, resource, str(_("Withdrew it.")))
        return redirect("admin:library_resource_changelist")

    def restore_resource(self, request: HttpRequest, pk: int) -> HttpResponse:
        resource = self.get_object_or_404(request, str(pk))
        actions.start_bulk_edit(request, BulkEdit.Action.RESTORE, Resource.objects.filter(pk=pk))
        self.log_change(request, resource, str(_("Restored it.")))
        return redirect("admin:library_resource_change", pk)
