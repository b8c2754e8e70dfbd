"""Settings for reading lists that librarians edit."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation.trans_null import gettext_noop

from jobs.translation import gettext
from library.linguistic import S9
from library.models.resources import Discipline

ANY_VALUE_HELP_TEXT = _("With none, any will do.")
LEVEL_CHOICES = list(enumerate(S9.labels))
DEFAULT_TEXTS = {
    gettext_noop("Keeping up"),
    gettext_noop("Articles and papers of the last five years."),
    gettext_noop("Teaching"),
    gettext_noop("Books and chapters."),
}
"""The names and descriptions of the contexts that a new installation has."""


def _translate_default_text(text: str) -> str:
    """Translate `text` unless a librarian wrote it."""
    return gettext(text) if text in DEFAULT_TEXTS else text


class Context(models.Model):
    """A purpose of reading, such as teaching, defined by a filter on resources."""

    name = models.CharField(_("name"), max_length=60, unique=True)
    slug = models.SlugField(_("name in the API"), unique=True)
    description = models.CharField(_("description"), max_length=200, blank=True)
    types = models.JSONField(_("types"), default=list, blank=True)
    within_years = models.PositiveSmallIntegerField(
        _("greatest age in years"), null=True, blank=True, help_text=_("0 is this year alone. Leave empty for any age.")
    )
    languages = models.CharField(
        _("languages"), max_length=100, blank=True, help_text=_("Codes such as “en de”. With none, any will do.")
    )
    disciplines = models.ManyToManyField(
        Discipline, verbose_name=_("leading disciplines"), blank=True, help_text=ANY_VALUE_HELP_TEXT
    )

    class Meta:
        ordering = ["name"]
        verbose_name = _("reading context")

    def __str__(self) -> str:
        return _translate_default_text(self.name)

    def get_label(self) -> str:
        """Return the name and any description, for a menu."""
        if not self.description:
            return str(self)
        parameters = {"name": self, "description": _translate_default_text(self.description)}
        return gettext("%(name)s: %(description)s") % parameters

    def build_filter(self) -> Q:
        """Return the filter on `Resource`. An empty field imposes no condition."""
        lookups = {
            "type__in": self.types,
            "year__gte": None if self.within_years is None else timezone.now().year - self.within_years,
            "language__in": self.languages.lower().replace(",", " ").replace(";", " ").split(),
            "discipline__in": [discipline.slug for discipline in self.disciplines.all()],
        }
        return Q(**{lookup: value for lookup, value in lookups.items() if value})


class ListRules(models.Model):
    """A singleton: the S9 thresholds of the average-without-misery and approval strategies."""

    misery = models.PositiveSmallIntegerField(
        _("misery"),
        choices=LEVEL_CHOICES,
        default=S9.labels.index("low"),
        help_text=_("Under “nobody objects”, a member objects to whatever matches them less than this."),
    )
    approval = models.PositiveSmallIntegerField(
        _("approval"),
        choices=LEVEL_CHOICES,
        default=S9.labels.index("high"),
        help_text=_("In approval voting, a member approves of whatever matches them at least this well."),
    )

    class Meta:
        verbose_name = verbose_name_plural = _("rules for reading lists")

    def __str__(self) -> str:
        return str(_("Misery and approval"))

    @classmethod
    def get_current(cls) -> ListRules:
        """Return the stored row, or an unsaved one with the defaults."""
        return cls.objects.first() or cls(pk=1)
