"""The day that divides the library's feedback into training data and later test data."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from django.db.models import Q
from scipy.sparse import csr_array

from library.arrays import find_indices
from recommender.data.corpus import load_feedback_table
from recommender.engine.predictors.ratings import IndexArray
from recommender.models.feedback import Feedback
from recommender.ratings.dataset import RatingDataset

TEST_FRACTION = 0.2
MIN_DATED_FRACTION = 0.5
"""A cutoff is used only if this fraction of all feedback is known to be on one side of it."""
IS_UNDATED = Q(date=None, saved=False, rated_here=False)
"""Matches imported feedback without a date. Its day is that of the import, which is only an upper bound."""


@dataclass(frozen=True)
class Cutoff:
    last_training_date: date
    earlier_pairs: IndexArray
    """Rows of (user id, resource id) for the feedback up to and including `last_training_date`."""
    later_pairs: IndexArray
    """The same for the dated feedback after it."""
    undated_count: int
    """The number of pairs in neither array: they have no date, and were imported after `last_training_date`."""


def find_cutoff() -> Cutoff | None:
    """Return the cutoff whose later feedback is nearest to `TEST_FRACTION` of the dated feedback.

    Return None if most feedback is undated, or if the cutoff would leave less to train on than to test.
    """
    feedback = Feedback.objects.filter(Q(saved=True) | Q(imported=True) | Q(rating__isnull=False))
    table = load_feedback_table(feedback.annotate(is_undated=IS_UNDATED), "is_undated").astype(np.int64)
    days, pairs, is_dated = table[:, 0], table[:, 1:3], table[:, 3] == 0
    distinct_days, day_counts = np.unique(days[is_dated], return_counts=True)
    if len(distinct_days) < 2:
        return None
    later_fractions = 1 - day_counts.cumsum()[:-1] / day_counts.sum()
    last_training_day = int(distinct_days[np.abs(later_fractions - TEST_FRACTION).argmin()])
    earlier_pairs, later_pairs = pairs[days <= last_training_day], pairs[(days > last_training_day) & is_dated]
    known_count = len(earlier_pairs) + len(later_pairs)
    if known_count < MIN_DATED_FRACTION * len(pairs) or len(earlier_pairs) < len(later_pairs):
        return None
    return Cutoff(date.fromordinal(last_training_day), earlier_pairs, later_pairs, len(pairs) - known_count)


def build_pair_matrix(dataset: RatingDataset, pairs: IndexArray) -> csr_array:
    """Return users × resources of `dataset`, with 1 for each (user id, resource id) of `pairs` that it contains."""
    rows, columns = find_indices(dataset.user_ids, pairs[:, 0]), find_indices(dataset.resource_ids, pairs[:, 1])
    is_present = (rows >= 0) & (columns >= 0)
    return csr_array((np.ones(is_present.sum()), (rows[is_present], columns[is_present])), dataset.ratings.shape)
