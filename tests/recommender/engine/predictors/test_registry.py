"""Accuracy of the registered predictors and noise correction methods on synthetic ratings."""

from dataclasses import replace

import numpy as np
import pytest
import surprise
from scipy.sparse import csr_array

from recommender.data.terms import build_author_matrix
from recommender.engine.predictors import knn, surprise_models
from recommender.engine.predictors.config import SurpriseConfig
from recommender.engine.predictors.ratings import Ratings
from recommender.engine.predictors.registry import PREDICTORS, CorrectedRatings
from recommender.engine.scoring import Corpus, UserQuery, build_user_queries

USER_COUNT, RESOURCE_COUNT = 150, 80


@pytest.fixture(scope="module")
def true_ratings():
    """A dense users × resources matrix from two latent factors, resource biases and Gaussian noise."""
    rng = np.random.default_rng(0)
    affinities = rng.normal(size=(USER_COUNT, 2)) @ rng.normal(size=(2, RESOURCE_COUNT)) * 0.6
    latent_scores = 3.5 + affinities + rng.normal(0, 0.7, RESOURCE_COUNT) + rng.normal(0, 0.4, affinities.shape)
    return np.clip(np.round(latent_scores), 1, 5)


@pytest.fixture(scope="module")
def clean_ratings(true_ratings):
    is_observed = np.random.default_rng(1).random(true_ratings.shape) < 0.5
    return Ratings.from_matrix(csr_array(true_ratings * is_observed))


@pytest.fixture(scope="module")
def noisy_ratings(clean_ratings):
    is_flipped = np.random.default_rng(2).random(len(clean_ratings)) < 0.1
    return clean_ratings.replace_values(np.where(is_flipped, 6 - clean_ratings.values, clean_ratings.values))


def build_corpus(ratings):
    return Corpus(csr_array(ratings.shape, dtype=np.float32), ratings.to_matrix())


def correct_ratings(ratings, noise_method="default"):
    return CorrectedRatings(build_corpus(ratings), ratings, noise_method)


def compute_test_mae(true_ratings, ratings, noise_method, predictor_name="default"):
    corrected = correct_ratings(ratings, noise_method)
    predictions = corrected.fit_predictor(predictor_name).score(build_user_queries(corrected.build_corpus()))
    return np.abs(predictions - true_ratings)[ratings.to_matrix().toarray() == 0].mean()


def test_default_predictor_has_lowest_mae(true_ratings, clean_ratings):
    baseline_maes = [compute_test_mae(true_ratings, clean_ratings, "none", name) for name in list(PREDICTORS)[1:]]
    assert compute_test_mae(true_ratings, clean_ratings, "default") < min(baseline_maes)


def test_default_correction_gains_twice_as_much_as_fuzzy(true_ratings, noisy_ratings):
    uncorrected_mae, fuzzy_mae, default_mae = (
        compute_test_mae(true_ratings, noisy_ratings, method) for method in ("none", "fuzzy", "default")
    )
    assert uncorrected_mae - default_mae > max(2 * (uncorrected_mae - fuzzy_mae), 0.05)


def test_default_correction_preserves_accuracy_on_clean_ratings(true_ratings, clean_ratings):
    uncorrected_mae = compute_test_mae(true_ratings, clean_ratings, "none")
    assert compute_test_mae(true_ratings, clean_ratings, "default") < uncorrected_mae + 0.005
    assert np.mean(correct_ratings(clean_ratings).correction.degrees > 0) < 0.01


def test_default_correction_mainly_adjusts_flipped_ratings(clean_ratings, noisy_ratings):
    values, degrees = correct_ratings(noisy_ratings).correction
    adjustments, is_flipped = np.abs(values - noisy_ratings.values), noisy_ratings.values != clean_ratings.values
    assert adjustments[is_flipped].mean() > 10 * adjustments[~is_flipped].mean()
    assert np.all((values >= 1) & (values <= 5))
    assert not adjustments[degrees == 0].any()


def test_default_correction_skips_confirmed_ratings(noisy_ratings):
    confirmed = noisy_ratings.user_indices < 20
    is_changed = correct_ratings(replace(noisy_ratings, confirmed=confirmed)).correction.values != noisy_ratings.values
    assert is_changed[~confirmed].any()
    assert not is_changed[confirmed].any()


def test_default_correction_is_independent_of_entry_order(noisy_ratings):
    order = np.random.default_rng(3).permutation(len(noisy_ratings))
    expected = correct_ratings(noisy_ratings).correction.values[order]
    assert np.array_equal(correct_ratings(noisy_ratings[order]).correction.values, expected)


@pytest.mark.parametrize("predictor_name", PREDICTORS)
def test_new_user_ratings_improve_predictions(true_ratings, clean_ratings, predictor_name):
    predictor = correct_ratings(clean_ratings, "none").fit_predictor(predictor_name)
    rated_count = RESOURCE_COUNT // 2
    new_user_queries = [UserQuery(ratings=dict(enumerate(row[:rated_count]))) for row in true_ratings]
    mae_with_ratings, mae_without_ratings = (
        np.abs(predictor.score(queries) - true_ratings)[:, rated_count:].mean()
        for queries in (new_user_queries, [UserQuery()])
    )
    assert mae_with_ratings < mae_without_ratings


def test_unrated_resource_is_predicted_from_author():
    is_liked = np.arange(40) % 2 == 0
    ratings = Ratings.from_matrix(csr_array(np.tile(np.where(is_liked, 5.0, 2.0) * (np.arange(40) < 38), (20, 1))))
    authors = build_author_matrix("Jane Austen" if liked else "Grub Hack" for liked in is_liked)
    predictor = PREDICTORS["default"]().fit(replace(build_corpus(ratings), authors=authors))
    liked_author_rating, disliked_author_rating = predictor.predict(UserQuery(), np.array([38, 39]))
    assert liked_author_rating > disliked_author_rating + 1


@pytest.mark.parametrize("values", [[5], [3, 3, 3], [1, 5, 1]])
def test_tiny_dataset_yields_predictions_in_range(values):
    ratings = Ratings.from_coordinates([0, 0, 1][: len(values)], [0, 1, 1][: len(values)], values, shape=(3, 3))
    corrected = correct_ratings(ratings)
    queries = build_user_queries(corrected.build_corpus())
    scores = np.array([corrected.fit_predictor(name).score(queries) for name in PREDICTORS])
    assert np.all((scores >= 1) & (scores <= 5))
    assert not corrected.correction.degrees.any()


@pytest.mark.parametrize(
    ("predictor_class", "reference_model"),
    [
        (surprise_models.SVD, surprise.SVD(n_epochs=40, lr_all=0.01, reg_all=0.08, random_state=0)),
        (surprise_models.NMF, surprise.NMF(random_state=0)),
        (surprise_models.CoClustering, surprise.CoClustering(random_state=0)),
        (knn.UserKNN, surprise.KNNWithMeans(verbose=False)),
        (knn.ItemKNN, surprise.KNNWithMeans(sim_options={"user_based": False}, verbose=False)),
    ],
)
def test_stored_arrays_reproduce_surprise_predictions(clean_ratings, predictor_class, reference_model):
    # Jitter removes ties in similarity, which the two implementations may break differently.
    jitter = np.random.default_rng(4).uniform(0.1, 0.5, len(clean_ratings))
    ratings = clean_ratings.replace_values(clean_ratings.values * 0.9 + jitter)
    reference_model.fit(surprise_models.build_trainset(ratings))
    estimates = [[reference_model.estimate(row, column) for column in range(RESOURCE_COUNT)] for row in range(5)]
    expected = [[estimate[0] if isinstance(estimate, tuple) else estimate for estimate in row] for row in estimates]
    corpus = build_corpus(ratings)
    predictions = predictor_class().fit(corpus).score(build_user_queries(corpus)[:5])
    assert predictions == pytest.approx(np.clip(expected, 1, 5), abs=1e-4)


@pytest.mark.parametrize("predictor_class", [knn.UserKNN, knn.ItemKNN])
def test_knn_with_capped_similarity_matrix_predicts_all_pairs(true_ratings, clean_ratings, predictor_class):
    corpus = build_corpus(clean_ratings)
    predictor = predictor_class(SurpriseConfig(max_similarity_rows=30)).fit(corpus)
    assert predictor.to_arrays()["similarities"].shape == (30, 30)
    global_mean_mae = np.abs(true_ratings.mean() - true_ratings).mean()
    assert np.abs(predictor.score(build_user_queries(corpus)) - true_ratings).mean() < global_mean_mae


def test_only_surprise_predictors_use_implicit_ratings():
    corrected = correct_ratings(Ratings.from_coordinates([0], [0], [4], shape=(1, 2)))
    implicit_ratings = Ratings.from_coordinates([0], [1], [1.4])
    assert corrected.build_corpus("svd", implicit_ratings).ratings.toarray().tolist() == [[4, 1.4]]
    assert corrected.build_corpus("default", implicit_ratings).ratings.toarray().tolist() == [[4, 0]]


def test_default_predictions_are_independent_of_block_size(monkeypatch, clean_ratings):
    rng, ratings = np.random.default_rng(4), clean_ratings[clean_ratings.resource_indices % 4 > 0]
    corpus = replace(
        build_corpus(ratings),
        authors=build_author_matrix(map(str, rng.integers(30, size=RESOURCE_COUNT))),
        term_counts=csr_array(rng.poisson(0.3, (RESOURCE_COUNT, 60)).astype(np.float32)),
        years=rng.integers(1950, 2020, RESOURCE_COUNT),
    )
    queries = [UserQuery(saved=[0, RESOURCE_COUNT - 1], ratings={1: 5.0, 4: 1.0})]
    expected = PREDICTORS["default"]().fit(corpus).score(queries)
    monkeypatch.setattr("recommender.engine.quantized_rows.BLOCK_ROW_COUNT", 7)
    assert np.array_equal(PREDICTORS["default"]().fit(corpus).score(queries), expected)
