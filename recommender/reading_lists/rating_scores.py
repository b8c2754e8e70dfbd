"""Members' scores from the rating predictor, limited to what several non-members support.

A predictor follows a single similar user wherever no other has a rating, and so would list that user's other books.
"""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from django.conf import settings
from scipy.sparse import csr_array

from library.arrays import find_indices
from recommender.data.user_feedback import RESOURCE_BATCH_SIZE
from recommender.engine.arrays import EPSILON, select_top_k
from recommender.engine.predictors.ratings import (
    MAX_RATING,
    MIN_RATING,
    NEUTRAL_RATING,
    Ratings,
    compute_implicit_ratings,
)
from recommender.engine.predictors.registry import DEFAULT_METHOD, PREDICTORS
from recommender.engine.scoring import Array, Corpus, UserQuery
from recommender.engine.support import SUPPORT
from recommender.ranking.group_scoring import GroupScorer
from recommender.ratings.prediction import RatingModel
from recommender.ratings.training import get_training_feedback
from recommender.reading_lists.config import RATING_SCORE_CONFIG


def score_by_predicted_rating(
    user_ids: Sequence[int], group_scorer: GroupScorer, shortlist: Array, ranking_scores: Array
) -> Array:
    """Return `user_ids` × `shortlist` predicted ratings, scaled to [0, 1].

    A prediction is supported if `SUPPORT.min_users` non-members have rated both the item and one of the member's
    items. Any other item gets the member's mean supported prediction, and `ranking_scores` break the ties.
    """
    resource_ids, queries = group_scorer.model.resource_ids, group_scorer.queries
    history_items = np.unique(np.array([item for query in queries for item in (*query.saved, *query.ratings)], int))
    ratings = _load_non_member_ratings(user_ids, resource_ids, np.union1d(history_items, shortlist))
    if group_scorer.positive_only:
        # The stored predictor has learnt from the members' low ratings.
        ratings = _drop_unsupported_items(_select_closest_users(ratings, history_items))
        model = _fit_model(ratings, resource_ids)
    else:
        ratings, model = _drop_unsupported_items(ratings), RatingModel.load()
    item_users = csr_array(ratings.to_matrix().T.sign())
    predictions = np.array([_predict_supported(model, query, shortlist, item_users, resource_ids) for query in queries])
    tie_breaks = ranking_scores / np.maximum(ranking_scores.max(axis=1, keepdims=True, initial=0), EPSILON)
    scores = (predictions - MIN_RATING) / (MAX_RATING - MIN_RATING)
    return scores + RATING_SCORE_CONFIG.tie_break_weight * (tie_breaks - scores)


def _predict_supported(
    model: RatingModel | None, query: UserQuery, items: Array, item_users: csr_array, resource_ids: Array
) -> Array:
    """Return a rating for each of `items`. `item_users` has a 1 for each non-member's rating of a supported item."""
    seed_items = [item for item in {*query.saved, *query.ratings} if np.ptp(item_users.indptr[item : item + 2])]
    is_linked = item_users[seed_items].sum(axis=0) > 0 if seed_items else np.ones(item_users.shape[1])
    is_supported = item_users[items] @ is_linked >= SUPPORT.min_users
    if model is None or not is_supported.any():
        return np.full(len(items), float(NEUTRAL_RATING))
    seed_indices = dict(
        zip(seed_items, find_indices(model.resource_ids, resource_ids[seed_items]).tolist(), strict=True)
    )
    saved = [seed_indices[item] for item in query.saved if seed_indices.get(item, -1) >= 0]
    ratings = {seed_indices[item]: value for item, value in query.ratings.items() if seed_indices.get(item, -1) >= 0}
    if model.predictor_name != DEFAULT_METHOD:
        ratings = dict.fromkeys(saved, MAX_RATING) | ratings
    # The query has no `user_index`, because a trained user's parameters also depend on their unsupported items.
    supported_indices = find_indices(model.resource_ids, resource_ids[items[is_supported]])
    supported_predictions = model.predict(UserQuery(saved, ratings), supported_indices)
    predictions = np.full(len(items), supported_predictions.mean())
    predictions[is_supported] = supported_predictions
    return predictions


def _load_non_member_ratings(member_ids: Sequence[int], resource_ids: Array, items: Array) -> Ratings:
    """Return non-members × `resource_ids`: the uncorrected ratings of `items` that the predictor would train on."""
    feedback = get_training_feedback().exclude(person__in=member_ids).order_by("pk")
    rows = [
        row
        for batch in batched(resource_ids[items].tolist(), RESOURCE_BATCH_SIZE, strict=False)
        for row in feedback.filter(resource__in=batch).values_list("person", "resource", "rating", "count")
    ]
    row_user_ids, row_resource_ids, values, use_counts = np.array(rows, float).reshape(-1, 4).T
    user_ids, user_indices = np.unique(row_user_ids, return_inverse=True)
    shape = len(user_ids), len(resource_ids)
    ratings = Ratings.from_coordinates(user_indices, find_indices(resource_ids, row_resource_ids), values, shape=shape)
    is_unrated, values = np.isnan(values), values.copy()
    values[is_unrated] = compute_implicit_ratings(ratings.replace_values(use_counts), ratings[~is_unrated]).values
    return ratings.replace_values(values)


def _drop_unsupported_items(ratings: Ratings) -> Ratings:
    return ratings[np.bincount(ratings.resource_indices)[ratings.resource_indices] >= SUPPORT.min_users]


def _select_closest_users(ratings: Ratings, items: Array) -> Ratings:
    """Return the ratings of the `max_training_users` users who have rated the most of `items`."""
    overlaps = np.bincount(ratings.user_indices, np.isin(ratings.resource_indices, items), ratings.shape[0])
    return ratings.select_users(select_top_k(overlaps, RATING_SCORE_CONFIG.max_training_users))


def _fit_model(ratings: Ratings, resource_ids: Array) -> RatingModel | None:
    """Return `settings.PREDICTOR` fitted on the users and resources in `ratings` alone, or None if it is empty."""
    if not len(ratings):
        return None
    user_indices = np.unique(ratings.user_indices, return_inverse=True)[1]
    items, item_indices = np.unique(ratings.resource_indices, return_inverse=True)
    matrix = Ratings.from_coordinates(user_indices, item_indices, ratings.values).to_matrix()
    predictor = PREDICTORS[settings.PREDICTOR]().fit(Corpus(saves=csr_array(matrix.shape), ratings=matrix))
    return RatingModel(settings.PREDICTOR, predictor, resource_ids[items], user_ids=np.zeros(0, np.intp))
