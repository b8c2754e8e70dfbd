from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from recommender.forms.ids import IdListField


class SelectionForm(forms.Form):
    """The works that were ticked, or `all` of a page: resource ids, or put codes if there is an `orcid`."""

    works = IdListField(required=False)
    all = IdListField(required=False)
    orcid = forms.CharField(required=False)

    def get_selected_ids(self) -> list[int]:
        """Return the selection. Raise ValidationError if it is empty or invalid."""
        if not self.is_valid() or not (selected_ids := self.cleaned_data["all"] or self.cleaned_data["works"]):
            raise ValidationError(_("Tick at least one work."))
        return selected_ids
