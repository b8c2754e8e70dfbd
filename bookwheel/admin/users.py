"""The user admin.

Librarians can only deactivate and reactivate researchers, and remove their aliases. Other changes need a superuser.
No page shows user history.
"""

from collections.abc import Iterable
from typing import Any

from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from accounts.former_usernames import delete_aliases, release_username
from accounts.models.people import Person
from library.admin.base import BaseAdmin
from recommender.privacy.erasure import deactivate_account, erase_account


def is_operator(request: HttpRequest) -> bool:
    return request.user.is_superuser


def replace_email_address(user: Person) -> None:
    """Replace the allauth addresses of `user` with `user.email`: password resets go to any stored address."""
    EmailAddress.objects.filter(user=user).delete()
    if user.email:
        EmailAddress.objects.create(user=user, email=user.email.lower(), primary=True)


@admin.register(Person)
class PersonAdmin(BaseAdmin, UserAdmin):
    list_display = ["username", "email", "get_account_status"]
    list_filter = ["is_active", "is_staff"]
    search_fields = ["username", "email", "aliases__username"]
    search_help_text = gettext_lazy("Part of a username, an alias or an email address.")
    actions = ["deactivate_selected", "reactivate_selected"]
    show_full_result_count = False

    @admin.display(description=gettext_lazy("account"))
    def get_account_status(self, user: Person) -> str:
        if not user.is_active:
            return _("Deactivated")
        if user.is_staff:
            return _("Operator") if user.is_superuser else _("Librarian")
        return _("Has not signed in yet") if user.unclaimed else _("Researcher")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.remove_alias)
        route = "<int:user_id>/aliases/<int:alias_id>/remove/"
        return [path(route, view, name="accounts_person_remove_alias"), *super().get_urls()]

    def remove_alias(self, request: HttpRequest, user_id: int, alias_id: int) -> HttpResponse:
        """Ask for confirmation on GET, and delete the alias `alias_id` of the user `user_id` on POST."""
        user = self.get_object_or_404(request, str(user_id))
        if not self.has_change_permission(request, user):
            raise PermissionDenied
        alias = user.aliases.filter(pk=alias_id).first()
        if alias is None:
            self.message_user(request, _("This account no longer has that alias."))
        elif request.method == "POST":
            delete_aliases(user.aliases.filter(pk=alias_id))
            message = _("The alias “%s” is removed.") % alias.username
            self.log_change(request, user, message)
            self.message_user(request, message)
        else:
            context = {"opts": self.opts, "title": _("Remove the alias “%s”?") % alias.username, "alias": alias}
            template_name = "admin/accounts/person/remove_alias.html"
            return TemplateResponse(request, template_name, self.admin_site.each_context(request) | context)
        return redirect("admin:accounts_person_change", user.pk)

    def get_fieldsets(self, request: HttpRequest, obj: Person | None = None) -> Any:
        if obj is None:
            return self.add_fieldsets
        deactivation_help = _(
            "Deactivate someone who has left. Their sign-in, tokens, feed and mail stop, "
            "and they leave any group that has other members."
        )
        fieldsets = [
            (None, {"fields": ["username", "email", "date_joined"]}),
            (_("Access"), {"fields": ["is_active"], "description": deactivation_help}),
        ]
        permissions_fieldset = (
            _("Password and rights"),
            {"fields": ["password", "is_staff", "groups", "is_superuser"]},
        )
        return [*fieldsets, permissions_fieldset] if is_operator(request) else fieldsets

    def get_readonly_fields(self, request: HttpRequest, obj: Person | None = None) -> list[str]:
        return ["date_joined"] if is_operator(request) else ["username", "email", "date_joined"]

    def get_form(self, request: HttpRequest, obj: Person | None = None, **kwargs: Any) -> Any:  # type: ignore[override]
        """Use a plain ModelForm for librarians, because `UserChangeForm` always includes the password hash."""
        return super().get_form(request, obj, **kwargs if is_operator(request) else {**kwargs, "form": ModelForm})

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_operator(request)

    def has_delete_permission(self, request: HttpRequest, obj: Person | None = None) -> bool:
        return is_operator(request)

    def has_change_permission(self, request: HttpRequest, obj: Person | None = None) -> bool:
        is_protected = obj is not None and (obj.is_staff or obj.is_superuser) and not is_operator(request)
        return super().has_change_permission(request, obj) and not is_protected

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> HttpResponse:
        if not is_operator(request):
            raise PermissionDenied
        return super().user_change_password(request, id, form_url)

    def save_model(self, request: HttpRequest, obj: Person, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and "username" in form.changed_data:
            release_username(form.initial["username"], obj.pk)
        if "email" in form.changed_data:
            replace_email_address(obj)
        if not obj.is_active:
            deactivate_account(obj)

    def get_deleted_objects(self, objs: Iterable[Person], request: HttpRequest) -> Any:
        """List only usernames: Django's confirmation page would list every related row, including feedback."""
        usernames = [user.username for user in objs]
        return usernames, {_("people, with all their data"): len(usernames)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Person) -> None:
        erase_account(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        for user in queryset:
            erase_account(user)

    @admin.action(description=gettext_lazy("Deactivate the selected people"), permissions=["change"])
    def deactivate_selected(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        for user in self.record_bulk_action(request, queryset.filter(is_active=True), _("Deactivated")):
            deactivate_account(user)

    @admin.action(description=gettext_lazy("Reactivate the selected people"), permissions=["change"])
    def reactivate_selected(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        for user in self.record_bulk_action(request, queryset.filter(is_active=False), _("Reactivated")):
            user.update(is_active=True)

    def record_bulk_action(self, request: HttpRequest, queryset: QuerySet[Person], action_label: str) -> list[Person]:
        """Log and report `action_label` for the users in `queryset` that the requester may change, and return them."""
        users = [user for user in queryset if self.has_change_permission(request, user) and user != request.user]
        for user in users:
            self.log_change(request, user, action_label)
        count_text = ngettext("%d person", "%d people", len(users)) % len(users)
        self.message_user(request, f"{action_label}: {count_text}.")
        return users
