from collections.abc import Container, Iterable
from typing import Any

from allauth.socialaccount.providers.base import Provider
from crispy_forms.templatetags.crispy_forms_filters import as_crispy_form
from django import template
from django.conf import settings
from django.forms import BaseForm
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

register = template.Library()

FIELD_LABELS_AND_HELP: dict[str, tuple[Any, Any]] = {
    "login": (_("Username or email address"), ""),
    "remember": (_("Stay signed in on this device"), ""),
    "password": (_("Password"), ""),
    "oldpassword": (_("Current password"), ""),
    "password1": (_("New password"), _("At least 8 characters, and not a common password.")),
    "password2": (_("The same again"), ""),
}


@register.filter
def render_allauth_form(form: BaseForm) -> SafeString:
    """Render `form` with the texts in FIELD_LABELS_AND_HELP, and without placeholders, which repeat the labels."""
    for name, field in form.fields.items():
        field.widget.attrs.pop("placeholder", None)
        if name in FIELD_LABELS_AND_HELP:
            form[name].label, form[name].help_text = FIELD_LABELS_AND_HELP[name]
    return as_crispy_form(form)


@register.filter
def has_default_name(provider: Provider) -> bool:
    """Return whether the operator has not named `provider`. The default name is English, so it is never shown."""
    return provider.name == settings.DEFAULT_PROVIDER_NAME


@register.simple_tag
def is_mail_enabled() -> bool:
    return settings.MAIL_ENABLED


@register.simple_tag
def select_unconnected_providers(providers: Iterable[Provider], connected_ids: Container[str]) -> list[Provider]:
    return [provider for provider in providers if provider.sub_id not in connected_ids]
