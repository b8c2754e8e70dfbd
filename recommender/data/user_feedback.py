"""Loading of users' saves, loans, ratings and dismissals, oldest first."""

from collections.abc import Iterable, Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from django.db.models import F, Q, QuerySet

from jobs.prepared_queries import PreparedQuery
from library.lookups import InArray
from recommender.data.id_arrays import fetch_id_array
from recommender.data.rating_corrections import annotate_corrections
from recommender.engine.elicitation.profile import get_feedback_weight
from recommender.engine.ranking.config import SEEDS
from recommender.engine.scoring import MIN_POSITIVE_RATING, Array
from recommender.models.feedback import IS_UNRATED_LIKE, Feedback
from recommender.models.functions import OrdinalDay

RESOURCE_BATCH_SIZE = 10_000
MAX_LATEST_LIKES = SEEDS.max_liked_items + 100
"""Number of unrated likes that a request reads in full: the seeds, and a margin for any that a model lacks."""
FEEDBACK_FIELDS = ("pk", "person", "resource", "rating", "dismissed", "saved", "imported", "correction")


class UserFeedback(NamedTuple):
    saved: list[int]
    ratings: dict[int, float]
    dismissed: list[int]
    days: dict[int, float]
    weights: list[tuple[int, float]]
    """Pairs of a resource id and its weight in the linguistic profile."""
    older_ids: Array = np.zeros(0, np.int64)


def load_feedback_ids(person_id: int) -> Array:
    """Return the id of each resource that the user has saved, borrowed, rated or dismissed."""
    return np.concatenate([fetch_id_array(rows, "resource") for rows in _partition_feedback(person_id)])


def load_latest_feedback(person_id: int) -> UserFeedback:
    """Return the user's ratings, dismissals and latest unrated likes, and only the ids of the earlier unrated likes."""
    latest_likes, older_ids = _fetch_latest_likes(person_id), np.zeros(0, np.int64)
    if len(latest_likes) == MAX_LATEST_LIKES:
        likes = Feedback.objects.filter(IS_UNRATED_LIKE, person=person_id)
        older_ids = fetch_id_array(likes.filter(day__lte=latest_likes[-1][0]).order_by("day", "pk"), "resource")
        older_ids = older_ids[~np.isin(older_ids, [resource_id for _day, _pk, resource_id in latest_likes])]
    rows = [(day, pk, person_id, resource_id, None, False, True, False, None) for day, pk, resource_id in latest_likes]
    rows += _fetch_ratings_and_dismissals(person_id)
    rows.sort(key=lambda row: row[:2])
    return _group_feedback([person_id], rows, positive_only=False)[person_id]._replace(older_ids=older_ids)


def load_all_feedback(person_ids: Sequence[int], positive_only: bool) -> dict[int, UserFeedback]:
    """Return all feedback of each user. Change times depend on negative feedback, so `positive_only` uses none."""
    queryset = Feedback.objects.filter(person__in=person_ids)
    queryset = queryset.annotate(time=OrdinalDay("date") if positive_only else F("day"))
    rows = queryset.order_by(F("time").asc(nulls_last=True), "pk").values_list("time", *FEEDBACK_FIELDS)
    return _group_feedback(person_ids, rows, positive_only)


def load_days(person_id: int, resource_ids: Sequence[int]) -> dict[int, float]:
    """Return the day of the user's feedback on each of `resource_ids`, or 0 where it has been deleted."""
    days = dict.fromkeys(resource_ids, 0.0)
    for batch in batched(resource_ids, RESOURCE_BATCH_SIZE, strict=False):
        days.update(Feedback.objects.filter(person=person_id, resource__in=batch).values_list("resource", "day"))
    return days


def _group_feedback(person_ids: Sequence[int], rows: Iterable[Any], positive_only: bool) -> dict[int, UserFeedback]:
    """Group `rows` of a day and FEEDBACK_FIELDS, which are oldest first, by user.

    Ratings are noise-corrected, and profile weights are not. Corrections depend on negative feedback, so
    `positive_only` uses none.
    """
    feedback_by_user = {person_id: UserFeedback([], {}, [], {}, []) for person_id in person_ids}
    has_corrections = False
    for day, _pk, person_id, resource_id, rating, dismissed, saved, imported, correction_id in rows:
        if positive_only:
            rating, dismissed = rating if rating and rating >= MIN_POSITIVE_RATING else None, False
        else:
            has_corrections |= correction_id is not None
        feedback = feedback_by_user[person_id]
        if day:
            feedback.days[resource_id] = day
        if rating is not None:
            feedback.ratings[resource_id] = rating
        if dismissed or saved or imported:
            (feedback.dismissed if dismissed else feedback.saved).append(resource_id)
        elif rating is None:
            continue
        feedback.weights.append((resource_id, get_feedback_weight(dismissed=dismissed, rating=rating)))
    if has_corrections:
        for person_id, resource_id, rating in _fetch_corrected_ratings(person_ids):
            feedback_by_user[person_id].ratings[resource_id] = rating
    return feedback_by_user


@PreparedQuery
def _fetch_latest_likes(person_id: int) -> QuerySet[Feedback, tuple[float, int, int]]:
    likes, _ratings, _dismissals = _partition_feedback(person_id)
    return likes.order_by("-day", "-pk").values_list("day", "pk", "resource")[:MAX_LATEST_LIKES]


@PreparedQuery
def _fetch_ratings_and_dismissals(person_id: int) -> QuerySet[Feedback, Any]:
    _likes, ratings, dismissals = (rows.values_list("day", *FEEDBACK_FIELDS) for rows in _partition_feedback(person_id))
    return ratings.union(dismissals, all=True)


@PreparedQuery
def _fetch_corrected_ratings(person_ids: Sequence[int]) -> QuerySet[Feedback, tuple[int, int, float]]:
    queryset = Feedback.objects.filter(InArray("person", person_ids), rating__isnull=False, correction__isnull=False)
    return annotate_corrections(queryset).values_list("person", "resource", "clamped_rating")


def _partition_feedback(person_id: int) -> list[QuerySet[Feedback]]:
    """Return the user's unrated likes, ratings and unrated dismissals. Each is read through its own partial index."""
    conditions = (IS_UNRATED_LIKE, Q(rating__isnull=False), Q(dismissed=True, rating__isnull=True))
    return [Feedback.objects.filter(condition, person=person_id) for condition in conditions]
