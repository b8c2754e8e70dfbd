"""Measurement of one scorer or predictor on a holdout split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.utils.translation import gettext as _
from scipy import sparse

from recommender.engine import metrics
from recommender.engine.elicitation.profile import aggregate_profile, get_feedback_weight
from recommender.engine.metrics import Estimate
from recommender.engine.predictors.base import Predictor
from recommender.engine.predictors.ratings import FloatArray, IndexArray, Ratings
from recommender.engine.predictors.registry import DEFAULT_METHOD, PREDICTORS
from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.ranking.registry import Serving
from recommender.engine.scoring import Corpus, Scorer, UserQuery
from recommender.evaluation.split import HoldoutSplit

MIN_USERS = 20
MAX_TEST_USERS = 500
RANKING_LENGTH = 20
SCORING_BATCH_SIZE = 50


def describe_insufficient_saves(split: HoldoutSplit) -> str:
    return _describe_insufficient_data(len(split.test_users), _("saves, loans or good ratings"))


def describe_insufficient_ratings(split: HoldoutSplit) -> str:
    return _describe_insufficient_data(count_test_raters(split), _("ratings"))


def _describe_insufficient_data(user_count: int, feedback_kind: str) -> str:
    """Return the note for a comparison with fewer than `MIN_USERS` users, or "" if `user_count` is sufficient."""
    if user_count >= MIN_USERS:
        return ""
    return _(
        "There is too little data for this comparison. It needs %(fewest)s readers with enough %(what)s for "
        "some to be held out, and found %(readers)s."
    ) % {"fewest": MIN_USERS, "what": feedback_kind, "readers": user_count}


def list_trainable_predictors(split: HoldoutSplit) -> list[str]:
    """Return the predictors whose training ratings come from at least `MIN_USERS` users and are not all equal."""

    def is_sufficient(*rating_sets: Ratings) -> bool:
        user_indices = np.concatenate([ratings.user_indices for ratings in rating_sets])
        values = np.concatenate([ratings.values for ratings in rating_sets])
        return len(np.unique(user_indices)) >= MIN_USERS and len(np.unique(values)) > 1

    has_explicit_data = is_sufficient(split.train_ratings)
    has_combined_data = is_sufficient(split.train_ratings, split.implicit_ratings)
    return [name for name in PREDICTORS if (has_explicit_data if name == DEFAULT_METHOD else has_combined_data)]


def count_test_raters(split: HoldoutSplit) -> int:
    """Return the number of users with a held-out rating."""
    return len(np.unique(split.test_ratings.user_indices))


def sample_test_users(split: HoldoutSplit) -> IndexArray:
    """Return the ascending indices of up to `MAX_TEST_USERS` random users with a held-out relevant item."""
    return np.sort(np.random.default_rng(split.seed).permutation(split.test_users)[:MAX_TEST_USERS])


def compute_prediction_errors(predictor: Predictor, queries: Sequence[UserQuery], split: HoldoutSplit) -> FloatArray:
    """Return the predicted minus the actual value of each of `split.test_ratings`."""
    test_ratings = split.test_ratings
    order = np.argsort(test_ratings.user_indices, kind="stable")
    user_indices, offsets = np.unique(test_ratings.user_indices[order], return_index=True)
    predictions = np.empty(len(test_ratings))
    for user_index, entries in zip(user_indices.tolist(), np.split(order, offsets[1:]), strict=True):
        predictions[entries] = predictor.predict(queries[user_index], test_ratings.resource_indices[entries])
    return predictions - test_ratings.values


def measure_errors(errors: FloatArray, split: HoldoutSplit) -> dict[str, Estimate]:
    user_indices = split.test_ratings.user_indices
    return {
        "MAE": metrics.estimate_mae(errors, user_indices, split.seed),
        "RMSE": metrics.estimate_rmse(errors, user_indices, split.seed),
    }


def measure_rankings(scorer: Scorer, queries: Sequence[UserQuery], split: HoldoutSplit) -> dict[str, Estimate]:
    """Order, for each test user, all items outside their training data by score, and return the metrics by name."""
    user_indices, seen_items = sample_test_users(split), split.corpus.saves + split.train_ratings.to_matrix()
    rankings: list[list[int]] = []
    for start in range(0, len(user_indices), SCORING_BATCH_SIZE):
        batch = user_indices[start : start + SCORING_BATCH_SIZE]
        batch_scores = scorer.score([queries[user_index] for user_index in batch])
        for user_index, scores in zip(batch, batch_scores, strict=True):
            rankings.append(_rank_top_items(scores, _get_row_indices(seen_items, user_index)))
    return _measure_lists(rankings, user_indices, split)


def measure_served_lists(
    serving: Serving, scorer: HybridScorer, queries: Sequence[UserQuery], split: HoldoutSplit
) -> dict[str, Estimate]:
    """Return the metrics of the lists that `serving` gives the test users, which are reranked and may be short."""
    user_indices, rankings = sample_test_users(split), list[list[int]]()
    for user_index in user_indices:
        query = queries[user_index]
        # As on the site, a user who has liked nothing gets an empty list.
        allowed = np.full(split.corpus.item_count, bool(query.liked_items))
        allowed[query.seen_items] = False
        query = replace(query, profile=_compute_profile(query, split.corpus))
        rankings.append(serving.rank_items(scorer, query, allowed, RANKING_LENGTH).items.tolist())
    return _measure_lists(rankings, user_indices, split)


def _compute_profile(query: UserQuery, corpus: Corpus) -> FloatArray | None:
    """Return the linguistic profile from the saves and ratings of `query`, or None if `corpus` has no disciplines."""
    if corpus.disciplines is None:
        return None
    ratings = dict.fromkeys(query.saved) | {item: round(rating) for item, rating in query.ratings.items()}
    weights = [get_feedback_weight(dismissed=False, rating=rating) for rating in ratings.values()]
    return aggregate_profile(np.array(weights), corpus.disciplines[list(ratings)])


def _measure_lists(rankings: list[list[int]], user_indices: IndexArray, split: HoldoutSplit) -> dict[str, Estimate]:
    relevant_sets = [set(_get_row_indices(split.relevant_items, user_index).tolist()) for user_index in user_indices]

    estimates = {}
    for name, metric, k in (
        ("nDCG@10", metrics.compute_ndcg, 10),
        (_("Precision@10"), metrics.compute_precision, 10),
        (_("Recall@20"), metrics.compute_recall, RANKING_LENGTH),
    ):
        values = [metric(ranking, relevant, k) for ranking, relevant in zip(rankings, relevant_sets, strict=True)]
        estimates[name] = metrics.estimate_mean(values, split.seed)
    return estimates | {_("Coverage"): metrics.estimate_coverage(rankings, split.corpus.item_count, split.seed)}


def _get_row_indices(matrix: sparse.csr_array, row: int) -> IndexArray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _rank_top_items(scores: FloatArray, excluded_items: IndexArray) -> list[int]:
    candidates = np.delete(np.arange(len(scores)), excluded_items)
    if len(candidates) > RANKING_LENGTH:
        candidates = candidates[np.argpartition(-scores[candidates], RANKING_LENGTH)[:RANKING_LENGTH]]
    return candidates[np.argsort(-scores[candidates], kind="stable")].tolist()
