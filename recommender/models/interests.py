from collections.abc import Sequence

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.models.people import Person
from jobs.translation import MessageCharField
from library.models.resources import Resource
from recommender.models.publications import Publication

MAX_NAME_LENGTH = 200


class Interest(models.Model):
    """One of a user's research interests: a cluster of their saves, uploaded records and typed topics."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="interests")
    name = MessageCharField(_("name"), max_length=MAX_NAME_LENGTH)
    named = models.BooleanField(default=False, help_text="The person chose the name, so regrouping leaves it be.")
    arranged = models.BooleanField(
        default=False, db_default=False, help_text="The user moved members in or out, so clustering keeps its members."
    )
    muted = models.BooleanField(_("muted"), default=False)
    removed = models.DateTimeField(null=True)
    resource_ids = models.JSONField(default=list)

    # Not stored: `list_interests` sets these two attributes.
    examples: Sequence[Resource] = ()
    size = 0

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("interest", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return not self.muted and not self.removed

    @property
    def is_fixed(self) -> bool:
        """Whether clustering may only add members."""
        return self.named or self.arranged


class TopicQuerySet(models.QuerySet["Topic"]):
    def filter_uploaded(self) -> TopicQuerySet:
        return self.filter(typed=False, publication=None)


class Topic(models.Model):
    """A text from outside the catalogue: a typed topic, a record from an uploaded library, or a publication."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="topics")
    interest = models.ForeignKey(Interest, models.SET_NULL, null=True, related_name="topics")
    text = models.TextField()
    typed = models.BooleanField(default=False)
    publication = models.OneToOneField(Publication, models.CASCADE, null=True, related_name="topic")
    vector = models.BinaryField(default=b"")
    text_model = models.TextField(blank=True, help_text="The model that made the vector.")

    objects = TopicQuerySet.as_manager()

    @property
    def title(self) -> str:
        """A typed topic's whole text, or the first sentence of any other, which is its title."""
        return self.text if self.typed else self.text.partition(". ")[0]
