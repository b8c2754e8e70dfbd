"""The experiment of Castro, Yera and Martínez (2018, section 4): the effect of noise correction on group predictions.

Random groups get predictions from item-based KNN. A group's error is the MAE against its members' held-out ratings.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from statistics import fmean

import numpy as np
from django.utils.translation import gettext as _

from recommender.engine import metrics
from recommender.engine.predictors import noise
from recommender.engine.predictors.base import Predictor
from recommender.engine.predictors.ratings import IndexArray, Ratings
from recommender.engine.predictors.registry import NOISE_METHODS, get_local_detector
from recommender.engine.scoring import UserQuery
from recommender.evaluation import measurement
from recommender.evaluation.split import HoldoutSplit
from recommender.evaluation.tables import ResultRow, ResultTable

GROUP_SIZES = (5, 10, 15)
GROUP_COUNT = 50
PREDICTOR_NAME = "knn-resources"


def compare_group_noise_correction(split: HoldoutSplit, group_count: int = GROUP_COUNT) -> Iterator[ResultTable]:
    """Yield a table of group MAE by group size, noise method and phase, for `group_count` groups of each size."""
    title, test_users = _("Noise correction for groups"), np.unique(split.test_ratings.user_indices)
    if reason := measurement.describe_insufficient_ratings(split):
        yield ResultTable(title, reason)
        return
    rng = np.random.default_rng(split.seed)
    groups_by_size = {
        size: [rng.choice(test_users, size, replace=False) for _index in range(group_count)] for size in GROUP_SIZES
    }
    errors_by_condition = {
        (size, method, has_local_phase): errors
        for method in NOISE_METHODS
        for size, has_local_phase, errors in _evaluate_noise_method(split, method, groups_by_size)
    }
    measure_names = [
        _("MAE, average of predictions"),
        _("MAE, least of predictions"),
        _("MAE, average of ratings"),
        _("MAE, least of ratings"),
    ]
    rows = []
    for (size, method, has_local_phase), errors in sorted(errors_by_condition.items(), key=lambda entry: entry[0][0]):
        phases = "" if method == "none" else _("global and local") if has_local_phase else _("global")
        gain = metrics.estimate_mean((errors_by_condition[size, "none", False] - errors).mean(axis=1), split.seed)
        measures = {
            name: metrics.estimate_mean(column, split.seed)
            for name, column in zip(measure_names, errors.T, strict=True)
        }
        labels = {_("Members"): str(size), _("Correction"): method, _("Phases"): phases}
        rows.append(ResultRow(labels, {_("Gain in MAE"): gain, **measures}))
    note = _(
        "%(groups)s random groups of each size. Either the members' predictions are combined, or their ratings are "
        "merged first. The gain is over no correction, averaged over those four ways."
    )
    yield ResultTable(title, note % {"groups": group_count}, rows)


def _evaluate_noise_method(
    split: HoldoutSplit, method: str, groups_by_size: dict[int, list[IndexArray]]
) -> Iterator[tuple[int, bool, np.ndarray]]:
    """Yield (group size, whether the local phase ran, groups × four aggregations MAE) for `method`."""
    corrected = split.get_corrected_ratings(method)
    predictor, local_predictor = (
        corrected.fit_predictor(PREDICTOR_NAME),
        noise.build_user_cf_predictor(corrected.ratings),
    )
    for size, has_local_phase in product(groups_by_size, [False] if method == "none" else [False, True]):
        errors = []
        for members in groups_by_size[size]:
            ratings = corrected.ratings.select_users(members)
            if has_local_phase:
                ratings = noise.correct_locally(ratings, members, get_local_detector(method), local_predictor)
            errors.append(_compute_group_errors(predictor, ratings, members, split.test_ratings.select_users(members)))
        yield size, has_local_phase, np.array(errors)


def _compute_group_errors(
    predictor: Predictor, train_ratings: Ratings, members: IndexArray, test_ratings: Ratings
) -> list[float]:
    """Return the MAE of the mean and minimum of members' predictions, and of a mean and a minimum merged profile."""
    ratings_by_member: dict[int, dict[int, float]] = defaultdict(dict)
    ratings_by_item: dict[int, list[float]] = defaultdict(list)
    for user_index, item_index, rating in train_ratings:
        ratings_by_member[user_index][item_index] = rating
        ratings_by_item[item_index].append(rating)

    def predict_test_items(ratings: dict[int, float]) -> np.ndarray:
        return predictor.predict(UserQuery(ratings=ratings), test_ratings.resource_indices)

    member_predictions = [predict_test_items(ratings_by_member[member]) for member in members]
    merged_predictions = [
        predict_test_items({item_index: aggregate(ratings) for item_index, ratings in ratings_by_item.items()})
        for aggregate in (fmean, min)
    ]
    group_predictions = (np.mean(member_predictions, axis=0), np.min(member_predictions, axis=0), *merged_predictions)
    return [np.abs(predictions - test_ratings.values).mean() for predictions in group_predictions]
