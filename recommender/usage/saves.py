"""Counting of saves from recommendations, and of the loans that follow them."""

from collections import Counter
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from recommender.models.feedback import Feedback
from recommender.models.usage import Metric, RecommendedSave, Surface
from recommender.usage.events import get_current_month, record_usage
from recommender.usage.totals import Cell, increment_totals, lock_totals

ATTRIBUTION_PERIOD = timedelta(days=365)
"""How long after a save a loan is attributed to it."""
SAVES_PER_TRANSACTION = 500

# A loan that was not on file at the time of the save follows it, unless its date is earlier.
HAS_LATER_LOAN = Q(feedback__imported=True) & (
    Q(feedback__date__gt=F("date")) | (Q(had_loan=False) & (Q(feedback__date=F("date")) | Q(feedback__date=None)))
)


def record_save(feedback: Feedback, surface: Surface) -> None:
    """Count the save in `feedback` for `surface`. Saving again within `ATTRIBUTION_PERIOD` does not count."""
    defaults = {"surface": surface, "date": timezone.localdate(), "had_loan": feedback.on_file}
    if RecommendedSave.objects.get_or_create(feedback=feedback, defaults=defaults)[1]:
        transaction.on_commit(partial(record_usage, Metric.SAVED, surface, [feedback.resource], user=feedback.person))


def count_borrowed_saves() -> None:
    """Count each save that a loan has followed, once, in the current month: a published month must not change."""
    while _count_borrowed_batch():
        pass


@transaction.atomic
def _count_borrowed_batch() -> int:
    lock_totals()
    saves = RecommendedSave.objects.filter(HAS_LATER_LOAN, is_borrowed=False)
    rows = list(saves.values_list("pk", "surface", "feedback__resource__discipline")[:SAVES_PER_TRANSACTION])
    increment_totals(Counter(Cell(get_current_month(), Metric.BORROWED, surface, slug) for _pk, surface, slug in rows))
    RecommendedSave.objects.filter(pk__in=[row[0] for row in rows]).update(is_borrowed=True)
    return len(rows)
