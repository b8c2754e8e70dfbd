import unicodedata
from collections.abc import Collection, Mapping
from typing import Any

from django.apps import apps as global_apps
from django.apps.registry import Apps
from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from jobs.prepared_queries import PreparedQuery
from jobs.translation import gettext
from library.degrees import SUGGESTION, Degree, get_leading_discipline, merge_degrees
from library.disciplines import DEFAULT_NAMES
from library.lookups import InArray

MULTI_VALUE_HELP = _("Separate several with a semicolon.")


def split_values(text: str) -> list[str]:
    """Return the non-empty, stripped values of the semicolon-separated `text`."""
    return list(filter(None, map(str.strip, text.split(";")))) if text else []


class Discipline(models.Model):
    slug = models.SlugField(primary_key=True, editable=False)
    name = models.CharField(_("name"), max_length=150)

    class Meta:
        ordering = ["name"]
        verbose_name = _("discipline")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def load_names(cls) -> dict[str, str]:
        """Return each discipline's name by slug, in the order of SLUGS: a librarian's own, or else a translation."""
        names = DEFAULT_NAMES | dict(_fetch_discipline_names())
        return {slug: gettext(name) if name == DEFAULT_NAMES[slug] else name for slug, name in names.items()}

    @classmethod
    def load_choices(cls) -> list[tuple[str, str]]:
        """Return the items of `load_names` in alphabetical order of name."""
        return sorted(cls.load_names().items(), key=lambda item: unicodedata.normalize("NFKD", item[1]).casefold())


@PreparedQuery
def _fetch_discipline_names() -> models.QuerySet[Discipline, tuple[str, str]]:
    return Discipline.objects.order_by().values_list("slug", "name")


class ResourceQuerySet(models.QuerySet["Resource"]):
    def available(self) -> ResourceQuerySet:
        return self.filter(withdrawn=False)


class Resource(models.Model):
    class Type(models.TextChoices):
        ARTICLE = "article", _("Journal article")
        PAPER = "paper", _("Conference paper")
        CHAPTER = "chapter", _("Chapter")
        BOOK = "book", _("Book")
        EDITED_BOOK = "edited-book", _("Edited book")
        THESIS = "thesis", _("Thesis")
        REPORT = "report", _("Report")
        OTHER = "other", _("Other")

    class ThesisLevel(models.TextChoices):
        DOCTORAL = "doctoral", _("Doctoral thesis")
        MASTER = "master", _("Master's thesis")
        BACHELOR = "bachelor", _("Bachelor's thesis")

    key = models.CharField(_("key"), max_length=255, unique=True, help_text=_("The library's own identifier."))
    type = models.CharField(_("type"), max_length=12, choices=Type, default=Type.OTHER)
    thesis_level = models.CharField(_("level of a thesis"), max_length=8, choices=ThesisLevel, blank=True)
    language = models.CharField(_("language"), max_length=35, blank=True, help_text=_("A code, such as en or de."))
    language_detected = models.BooleanField(
        default=False, editable=False, help_text="Whether `language` was detected from the text, and not catalogued."
    )
    year = models.SmallIntegerField(
        _("year"), null=True, blank=True, validators=[MinValueValidator(-3000), MaxValueValidator(2200)]
    )
    withdrawn = models.BooleanField(_("withdrawn"), default=False, help_text=_("Hidden, with all its history kept."))
    pinned = models.BooleanField(_("pinned"), default=False, help_text=_("Opens a newcomer's first round."))
    discipline = models.CharField(_("leading discipline"), max_length=30, blank=True, editable=False, db_index=True)
    certainty = models.FloatField(_("certainty"), null=True, editable=False, db_index=True)
    created = models.DateTimeField(_("catalogued"), default=timezone.now, editable=False, db_index=True)
    changed = models.DateTimeField(_("changed"), auto_now=True, db_index=True)
    degrees = models.JSONField(default=list, editable=False)
    corrected = models.JSONField(default=list, editable=False)

    title = models.TextField(_("title"))
    authors = models.TextField(_("authors"), blank=True, help_text=MULTI_VALUE_HELP)
    editors = models.TextField(_("editors"), blank=True, help_text=MULTI_VALUE_HELP)
    translators = models.TextField(_("translators"), blank=True, help_text=MULTI_VALUE_HELP)
    corporate_names = models.TextField(
        _("organisations"), blank=True, help_text=_("Repeat those of the names above that are not persons.")
    )
    container = models.TextField(_("journal or host book"), blank=True)
    volume = models.TextField(_("volume"), blank=True)
    issue = models.TextField(_("issue"), blank=True)
    pages = models.TextField(_("pages"), blank=True)
    edition = models.TextField(_("edition"), blank=True)
    publisher = models.TextField(_("publisher"), blank=True)
    doi = models.CharField("DOI", max_length=300, blank=True, db_index=True)
    isbn = models.TextField("ISBN", blank=True, help_text=MULTI_VALUE_HELP)
    issn = models.TextField("ISSN", blank=True, help_text=MULTI_VALUE_HELP)
    ddc = models.TextField(_("Dewey number"), blank=True, help_text=MULTI_VALUE_HELP)
    lcc = models.TextField(_("Library of Congress number"), blank=True, help_text=MULTI_VALUE_HELP)
    udc = models.TextField(_("UDC number"), blank=True, help_text=MULTI_VALUE_HELP)
    shelfmark = models.TextField(_("shelfmark"), blank=True)
    url = models.TextField(_("link"), blank=True, validators=[URLValidator(schemes=["http", "https"])])
    subjects = models.TextField(_("subject headings"), blank=True, help_text=MULTI_VALUE_HELP)
    abstract = models.TextField(_("abstract"), blank=True)
    contents = models.TextField(_("contents"), blank=True)
    other_titles = models.TextField(_("other titles"), blank=True, help_text=MULTI_VALUE_HELP)
    other_names = models.TextField(_("other forms of names"), blank=True, help_text=MULTI_VALUE_HELP)

    objects = ResourceQuerySet.as_manager()

    class Meta:
        verbose_name = _("resource")
        indexes = [
            models.Index(fields=["id"], condition=models.Q(withdrawn=True), name="withdrawn_resources"),
            models.Index(
                fields=["id"], condition=models.Q(language="", language_detected=False), name="unexamined_resources"
            ),
            models.Index(fields=["id"], condition=models.Q(pinned=True), name="pinned_resources"),
            models.Index(
                fields=["certainty", "id", "discipline"], condition=models.Q(withdrawn=False), name="review_queue"
            ),
            models.Index(
                fields=["type", "degrees", "language", "year", "id"],
                condition=models.Q(withdrawn=False),
                name="facets",
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def save(self, *args: Any, **kwargs: Any) -> None:
        # The transaction includes the post_save receiver that updates the search index (see LibraryConfig.ready).
        with transaction.atomic():
            super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("resource", args=[self.pk])

    @property
    def disciplines(self) -> list[Degree]:
        """The degrees with a non-zero level, highest first."""
        return [Degree(*degree) for degree in self.degrees if degree[1]]

    def get_catalogued_value(self, field_name: str) -> Any:
        """Return the library's own value of the field `field_name`. A detected language counts as blank."""
        return "" if field_name == "language" and self.language_detected else getattr(self, field_name)

    def set_degrees(self, levels: Mapping[str, int], source: str) -> None:
        """Replace the degrees of `source` with `levels`, and update `discipline` and `certainty`. Do not save."""
        self.degrees = merge_degrees(self.degrees, levels, source)
        self.discipline = get_leading_discipline(self.degrees)
        if not any(level and degree_source == SUGGESTION for _slug, level, degree_source in self.degrees):
            self.certainty = None


class Alias(models.Model):
    """The key of a resource that was merged into another, or a second number of a record."""

    key = models.CharField(max_length=255, unique=True)
    resource = models.ForeignKey(Resource, models.CASCADE, related_name="aliases")
    record_key = models.CharField(
        max_length=255, blank=True, help_text="For a second number, the key of the same record. Blank after a merge."
    )
    former_id = models.BigIntegerField(null=True, db_index=True, help_text="The merged resource's id, for its URLs.")


def load_resources_by_id(resource_ids: Collection[int]) -> dict[int, Resource]:
    """Return those of `resource_ids` that exist, including withdrawn resources."""
    return {resource.pk: resource for resource in _fetch_resources(resource_ids)} if resource_ids else {}


@PreparedQuery
def _fetch_resources(resource_ids: Collection[int]) -> ResourceQuerySet:
    return Resource.objects.filter(InArray("pk", resource_ids))


def load_ids_by_key() -> dict[str, int]:
    """Return the resource id for every key, including aliases."""
    return dict(Resource.objects.values_list("key", "pk")) | dict(Alias.objects.values_list("key", "resource"))


def create_missing_disciplines(using: str, apps: Apps = global_apps, **kwargs: Any) -> None:
    """Create the missing Discipline rows after a migration, preserving the names of existing ones."""
    if "discipline" not in apps.all_models["library"]:
        return
    model = apps.get_model("library", "Discipline")
    model.objects.using(using).bulk_create(
        (model(slug, name) for slug, name in DEFAULT_NAMES.items()), ignore_conflicts=True
    )
