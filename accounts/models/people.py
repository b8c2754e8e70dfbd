import hashlib
import re
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


def validate_orcid(value: str) -> None:
    """Raise ValidationError unless `value` has the ORCID iD format and a valid ISO 7064 mod 11-2 check character."""
    if not re.fullmatch(r"([0-9]{4}-){3}[0-9]{3}[0-9X]", value):
        raise ValidationError(_("An ORCID iD is four groups of four digits, joined by hyphens."))
    checksum = 0
    for digit in value.replace("-", "")[:-1]:
        checksum = (checksum + int(digit)) * 2
    if "0123456789X"[(12 - checksum % 11) % 11] != value[-1]:
        raise ValidationError(_("This ORCID iD has a mistyped digit."))


def parse_orcid(text: str) -> str:
    """Return the ORCID iD in `text`, which may be its URL or lack the hyphens, or raise ValidationError."""
    last_segment = re.split(r"[?#]", text.strip())[0].rstrip("/").rpartition("/")[2]
    characters = re.sub(r"[\s\u2010-\u2015-]", "", last_segment).upper()
    orcid = "-".join(characters[start : start + 4] for start in range(0, len(characters), 4))
    validate_orcid(orcid)
    return orcid


class Person(AbstractUser):
    """A researcher or a librarian."""

    collaborate = models.BooleanField(
        _("suggest collaborators to me, and me to them"),
        default=False,
        help_text=_("They see your username, what you fill in here and the disciplines you share. Never your reading."),
    )
    display_name = models.CharField(_("name"), max_length=150, blank=True)
    department = models.CharField(_("department"), max_length=150, blank=True)
    orcid = models.CharField(_("ORCID iD"), max_length=19, blank=True, validators=[validate_orcid])
    about = models.CharField(_("a line about your work"), max_length=300, blank=True)
    show_publications = models.BooleanField(
        _("let others find me by my publications"),
        default=False,
        db_default=False,
        help_text=_("Someone who looks for an expert sees those of your confirmed publications that fit."),
    )

    full_matrix = models.BooleanField(_("compare every pair"), default=False)
    use_imported = models.BooleanField(_("use my loans and downloads"), default=True)
    loan_notice_acknowledged = models.DateTimeField(null=True, editable=False)
    filters = models.JSONField(default=dict, blank=True, editable=False)
    last_visit = models.DateTimeField(null=True, editable=False)
    previous_visit = models.DateTimeField(null=True, editable=False)

    language = models.CharField(
        max_length=35,
        blank=True,
        default="",
        db_default="",
        editable=False,
        help_text="The chosen language, or empty for none.",
    )
    browsing_language = models.CharField(
        max_length=35,
        blank=True,
        default="",
        db_default="",
        editable=False,
        help_text="The language of the latest visit.",
    )

    unclaimed = models.BooleanField(
        default=False, editable=False, help_text=_("Made by an import, and not yet taken up by its owner.")
    )
    added_by_operator = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="Named in `add_researcher`, so it can be invited."
    )
    registration_pending = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="Self-registered, and has not signed in yet."
    )

    class Meta:
        verbose_name = _("person")
        verbose_name_plural = _("people")
        constraints = [
            models.UniqueConstraint(
                fields=["email"],
                condition=models.Q(registration_pending=True) & ~models.Q(email=""),
                name="one_pending_registration_per_email",
            )
        ]

    def __str__(self) -> str:
        return self.display_name or self.username

    def save(self, *args: Any, **kwargs: Any) -> None:
        """Raise `NotUpdated` if the row has been deleted. Django would insert it again, undoing an erasure."""
        kwargs.setdefault("force_update", not self._state.adding)
        super().save(*args, **kwargs)

    def update(self, **changes: object) -> None:
        """Set and save only the fields in `changes`, so that concurrent updates to other fields are preserved."""
        for name, value in changes.items():
            setattr(self, name, value)
        self.save(update_fields=changes)


class UsernameAlias(models.Model):
    """A casefolded university username of a user whose account has another name. Imports and commands resolve it."""

    username = models.TextField(unique=True)
    person = models.ForeignKey(Person, models.CASCADE, related_name="aliases")


class FormerUsername(models.Model):
    """A username that `person` held until the day `released`. Imports give its earlier rows to nobody else."""

    digest = models.CharField(max_length=64, help_text="As in `Erasure`, because the row outlives the account.")
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    released = models.DateField(default=timezone.localdate)


class Erasure(models.Model):
    """A tombstone for an erased history or account, which imports skip. It stores only the username's digest."""

    digest = models.CharField(max_length=64, primary_key=True)

    @staticmethod
    def compute_digest(username: str) -> str:
        return hashlib.sha256(Person.normalize_username(username).casefold().encode()).hexdigest()
