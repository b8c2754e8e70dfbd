from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from recommender.models.feedback import CRITERIA, Feedback
from recommender.ratings.labels import RATING_LABELS


def get_field_label(field_name: str) -> Any:
    return capfirst(Feedback._meta.get_field(field_name).verbose_name)  # type: ignore[union-attr]


def _create_rating_field(field_name: str) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=get_field_label(field_name),
        choices=[("", _("Not rated")), *RATING_LABELS.items()],
        coerce=int,
        empty_value=None,
        required=False,
        widget=forms.Select({"class": "form-select form-select-sm"}),
    )


class RatingForm(forms.Form):
    """A partial update of a rating, its confirmation and its criteria. A blank value clears the field."""

    confirmed = forms.BooleanField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {name: _create_rating_field(name) for name in ("rating", *CRITERIA)}

    @property
    def criteria_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in CRITERIA]

    @property
    def submitted_values(self) -> dict[str, Any]:
        """`cleaned_data` without the fields that the request omitted."""
        return {name: value for name, value in self.cleaned_data.items() if name in self.data}
