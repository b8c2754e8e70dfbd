"""Queries for noise corrections. One applies only while its rating is unchanged, unconfirmed and not dismissed."""

from typing import Any

from django.db.models import Case, F, FloatField, Q, QuerySet, When
from django.db.models.functions import Coalesce

from accounts.models.people import Person
from recommender.models.feedback import Feedback

IS_DELIBERATE = Q(confirmed=True) | Q(dismissed=True)
CORRECTION_APPLIES = Q(correction__given=F("rating")) & ~IS_DELIBERATE
MAX_SUSPECT_RATINGS = 5
MIDPOINT_RATING = 3


def annotate_corrections(feedback: QuerySet[Feedback]) -> QuerySet[Any]:
    """Annotate `feedback` with `corrected`, `effective_rating` and `clamped_rating`.

    `corrected` is None unless a correction applies, and `effective_rating` is `corrected` or else `rating`.
    `clamped_rating`, for the rater's own recommendations, is `effective_rating` stopped at MIDPOINT_RATING, so that a
    correction can neutralize a rating but never invert it.
    """
    corrected = Case(When(CORRECTION_APPLIES, then="correction__value"), output_field=FloatField())
    effective_rating = Coalesce("corrected", "rating", output_field=FloatField())
    crosses_midpoint = Q(rating__lte=MIDPOINT_RATING, effective_rating__gt=MIDPOINT_RATING)
    crosses_midpoint |= Q(rating__gte=MIDPOINT_RATING, effective_rating__lt=MIDPOINT_RATING)
    clamped_rating = Case(
        When(crosses_midpoint, then=float(MIDPOINT_RATING)), default="effective_rating", output_field=FloatField()
    )
    return feedback.annotate(corrected=corrected, effective_rating=effective_rating, clamped_rating=clamped_rating)


def get_suspect_ratings(user: Person) -> QuerySet[Feedback]:
    """Return the ratings of `user` that are most likely to be noise, at most MAX_SUSPECT_RATINGS."""
    # In a subquery, SQLite reads the ratings through their partial index, and not among all of the user's loans.
    rated_ids = user.feedback.filter(rating__isnull=False).values("pk")
    rows = Feedback.objects.filter(CORRECTION_APPLIES, pk__in=rated_ids).select_related("resource", "correction")
    return rows.order_by("-correction__doubt", "pk")[:MAX_SUSPECT_RATINGS]
