"""Validation of the database ids in a request."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext as _

MAX_ID = 2**63 - 1
ID_LIST_PATTERN = re.compile(r"[0-9]{1,18}(,[0-9]{1,18})*")


class IdListField(forms.Field):
    """Accepts repeated values, and comma-separated ones, as a request may have only a limited number of fields."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        text = ",".join(filter(None, value or ()))
        if text and not ID_LIST_PATTERN.fullmatch(text):
            raise forms.ValidationError(_("Choose works and topics from the list."))
        return [int(pk) for pk in text.split(",") if pk]
