"""Rating predictions from the stored model and each user's current feedback."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from django.conf import settings
from django.db.models import Count, Q, QuerySet

from library.arrays import find_indices
from recommender.data.rating_corrections import annotate_corrections
from recommender.engine.predictors import noise
from recommender.engine.predictors.base import Predictor
from recommender.engine.predictors.ratings import (
    NEUTRAL_RATING,
    FloatArray,
    IndexArray,
    Ratings,
    compute_implicit_ratings,
)
from recommender.engine.predictors.registry import DEFAULT_METHOD, PREDICTORS, get_local_detector
from recommender.engine.scoring import UserQuery
from recommender.engine.support import SUPPORT
from recommender.models.feedback import Feedback
from recommender.ratings.dataset import read_feedback_values
from recommender.ratings.training import RATING_MODEL, get_training_feedback

USER_BATCH_SIZE = 500
COLD_START_SAMPLE_SIZE = 200


@dataclass(frozen=True)
class RatingModel:
    """A fitted predictor, with the database ids of its resource and user indices."""

    predictor_name: str
    predictor: Predictor
    resource_ids: IndexArray
    user_ids: IndexArray

    @classmethod
    def load(cls) -> Self | None:
        arrays = RATING_MODEL.load()
        if arrays is None:
            return None
        name = list(PREDICTORS)[arrays["predictor_index"][0]]
        return cls(name, PREDICTORS[name].from_arrays(arrays), arrays["resource_ids"], arrays["user_ids"])

    def load_queries(self, user_ids: IndexArray) -> list[UserQuery]:
        """Return a query for each of the ascending `user_ids`, from their current feedback."""

        def read_values(rows: QuerySet[Feedback], field_name: str) -> Ratings:
            return read_feedback_values(rows, field_name, user_ids, self.resource_ids)[1]

        feedback = Feedback.objects.filter(person__in=user_ids.tolist())
        explicit_ratings = read_values(annotate_corrections(feedback.filter(rating__isnull=False)), "effective_rating")
        saves = read_values(feedback.filter(Q(saved=True) | Q(imported=True), dismissed=False), "count")
        ratings = [*explicit_ratings]
        if self.predictor_name != DEFAULT_METHOD:
            ratings += compute_implicit_ratings(read_values(feedback.filter(imported=True), "count"), explicit_ratings)

        ratings_by_row: dict[int, dict[int, float]] = defaultdict(dict)
        saves_by_row = defaultdict(list)
        for row, resource_index, value in ratings:
            ratings_by_row[row][resource_index] = value
        for row, resource_index, _ in saves:
            saves_by_row[row].append(resource_index)
        return [
            UserQuery(saves_by_row[row], ratings_by_row[row], user_index=None if user_index < 0 else user_index)
            for row, user_index in enumerate(find_indices(self.user_ids, user_ids).tolist())
        ]

    def predict(self, query: UserQuery, resource_indices: IndexArray) -> FloatArray:
        """Predict ratings. A resource newer than the model has index -1 and gets the mean over a catalogue sample."""
        predictions, is_new = np.empty(len(resource_indices)), resource_indices < 0
        predictions[~is_new] = self.predictor.predict(query, resource_indices[~is_new])
        if is_new.any():
            resource_count = len(self.resource_ids)
            sample_indices = np.arange(0, resource_count, resource_count // COLD_START_SAMPLE_SIZE + 1)
            predictions[is_new] = self.predictor.predict(query, sample_indices).mean()
        return predictions


def predict_ratings(user_ids: Sequence[int] | IndexArray, resource_ids: Sequence[int] | IndexArray) -> FloatArray:
    """Return a rating from 1 to 5 for each (user, resource) pair, or `NEUTRAL_RATING` if no model is stored."""
    predictions, model = np.full(len(user_ids), float(NEUTRAL_RATING)), RatingModel.load()
    if model is not None and len(user_ids):
        resource_indices = find_indices(model.resource_ids, np.array(resource_ids))
        for query, pair_indices in _iterate_user_queries(model, np.array(user_ids)):
            predictions[pair_indices] = model.predict(query, resource_indices[pair_indices])
    return predictions


def load_group_ratings(user_ids: Collection[int]) -> dict[int, dict[int, float]]:
    """Return {user id: {resource id: rating}} after global noise correction and the local phase for this group.

    The local phase skips a resource that fewer than `SUPPORT.min_users` non-members have rated, since its prediction
    could be one non-member's rating.
    """
    feedback = annotate_corrections(Feedback.objects.filter(person__in=user_ids, rating__isnull=False))
    member_ids = np.unique(np.array([*user_ids], np.intp))
    resource_ids = np.unique(np.array([*feedback.values_list("resource")], np.intp))
    _, ratings = read_feedback_values(feedback, "effective_rating", member_ids, resource_ids)
    if len(ratings) and RatingModel.load():
        others = get_training_feedback().filter(resource__in=feedback.values("resource")).exclude(person__in=user_ids)
        supported = others.values("resource").annotate(user_count=Count("pk")).filter(user_count__gte=SUPPORT.min_users)
        is_supported = np.isin(resource_ids, [row["resource"] for row in supported])[ratings.resource_indices]
        ratings = noise.correct_locally(
            replace(ratings, confirmed=ratings.confirmed | ~is_supported),
            ratings.user_indices,
            get_local_detector(settings.NOISE),
            lambda rows, columns: predict_ratings(member_ids[rows], resource_ids[columns]),
        )
    ratings_by_user: dict[int, dict[int, float]] = {user_id: {} for user_id in user_ids}
    for user_index, resource_index, value in ratings:
        ratings_by_user[int(member_ids[user_index])][int(resource_ids[resource_index])] = value
    return ratings_by_user


def _iterate_user_queries(model: RatingModel, user_ids: IndexArray) -> Iterator[tuple[UserQuery, IndexArray]]:
    """Yield each distinct user's query, with the indices at which that user occurs in `user_ids`."""
    order = np.argsort(user_ids, kind="stable")
    unique_ids, offsets = np.unique(user_ids[order], return_index=True)
    indices_by_user = np.split(order, offsets[1:])
    for start in range(0, len(unique_ids), USER_BATCH_SIZE):
        batch = slice(start, start + USER_BATCH_SIZE)
        yield from zip(model.load_queries(unique_ids[batch]), indices_by_user[batch], strict=True)
