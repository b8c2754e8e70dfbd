from django.db import models
from django.urls import reverse

from accounts.models.people import Person
from library.models.resources import Resource, load_resources_by_id


class ComparisonQuerySet(models.QuerySet["Comparison"]):
    def exclude_deleted(self) -> ComparisonQuerySet:
        return self.filter(deleted=None)

    def filter_answered(self) -> ComparisonQuerySet:
        """Return the answered rounds that are not deleted. Only these contribute to a profile."""
        return self.filter(deleted=None, answered__isnull=False)


class Comparison(models.Model):
    """One round of comparisons: a few resources, and a user's pairwise judgements of them."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="comparisons")
    resource_ids = models.JSONField()
    judgements = models.JSONField(default=list, help_text="[i, j, 0 to 4]: how strongly position i is preferred to j.")
    dominance = models.JSONField(default=list, help_text="0 to 4 for each position; null if it was never compared.")
    created = models.DateTimeField(auto_now_add=True)
    answered = models.DateTimeField(null=True)
    deleted = models.DateTimeField(null=True, help_text="Kept for a day, so that deleting can be undone.")

    objects = ComparisonQuerySet.as_manager()

    def get_absolute_url(self) -> str:
        return reverse("comparison", args=[self.pk])

    @property
    def resources(self) -> list[Resource]:
        resource_by_id = load_resources_by_id(self.resource_ids)
        return [resource_by_id[pk] for pk in self.resource_ids]


class Profile(models.Model):
    """A user's manual corrections to their profile. The other degrees are computed from rounds and feedback."""

    person = models.OneToOneField(Person, models.CASCADE, primary_key=True, related_name="profile")
    corrections = models.JSONField(default=dict, help_text="A level from 0 to 4 by discipline.")
    restarted = models.DateTimeField(null=True)
    set_aside = models.JSONField(default=dict, help_text="The corrections from before starting again.")
