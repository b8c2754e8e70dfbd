"""Validation of the members and the target that an edit of an interest names."""

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from recommender.forms.ids import IdListField
from recommender.interests.editing import Selection
from recommender.models.interests import Interest


class MoveForm(forms.Form):
    resources = IdListField(required=False)
    topics = IdListField(required=False)
    target = forms.ModelChoiceField(
        Interest.objects.none(), required=False, error_messages={"invalid_choice": _("That interest no longer exists.")}
    )

    def __init__(self, data: QueryDict, source: Interest) -> None:
        super().__init__(data)
        self.fields["target"].queryset = source.person.interests.filter(removed=None)  # type: ignore[attr-defined]

    def get_values(self) -> tuple[Selection, Interest | None]:
        """Return the selection and the target, or None for a new interest. Raise the first ValidationError, if any."""
        for errors in self.errors.as_data().values():
            raise errors[0]
        return Selection(self.cleaned_data["resources"], self.cleaned_data["topics"]), self.cleaned_data["target"]
