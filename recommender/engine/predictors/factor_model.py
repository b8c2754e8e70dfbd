"""The default predictor: a Bayesian factor model of ordinal ratings, which also estimates their error rates."""

from collections.abc import Callable
from typing import Self

import numpy as np

from recommender.engine.predictors import ordinal
from recommender.engine.predictors.base import Predictor, get_rating_arrays
from recommender.engine.predictors.config import FACTOR_MODEL_CONFIG, FactorModelConfig
from recommender.engine.predictors.features import SideFeatures, build_resource_features, build_user_features
from recommender.engine.predictors.gibbs_sampler import FactorBlock, GibbsSampler, build_design_matrix
from recommender.engine.predictors.noise import NoiseCorrection
from recommender.engine.predictors.ratings import (
    MAX_RATING,
    MIN_RATING,
    NEUTRAL_RATING,
    FloatArray,
    IndexArray,
    Ratings,
)
from recommender.engine.quantized_rows import iterate_blocks
from recommender.engine.scoring import Array, Corpus, UserQuery

UNEXPANDED_ARRAY_NAMES = ("user_feature_weights", "user_intercept", "user_factor_variance", "thresholds")
"""The parameters that are stored as they are sampled."""


class OrdinalFactorModel(Predictor):
    """Stores the posterior mean of the resource factors for each segment of the chain, and no user factors.

    User factors are folded in from the query at prediction time, so a new rating takes effect without retraining.
    """

    def __init__(self, seed: int = 0, config: FactorModelConfig = FACTOR_MODEL_CONFIG) -> None:
        self.seed, self.config = seed, config

    def fit(self, corpus: Corpus) -> Self:
        self.fit_and_correct(corpus, Ratings.from_corpus(corpus, confirmed=True))
        return self

    def fit_and_correct(
        self, corpus: Corpus, ratings: Ratings, progress: Callable[[int, int], None] = lambda done, total: None
    ) -> NoiseCorrection:
        """Fit the model, treating each unconfirmed rating as a possible error, and return the corrected `ratings`."""
        config = self.config
        self.arrays = {"resource_count": np.array([corpus.item_count])}
        if not len(ratings):
            return NoiseCorrection(ratings.values, ratings.values)

        order = np.argsort(ratings.flat_indices)
        interactions = (corpus.saves + ratings.to_matrix()).sign()
        user_features = build_user_features(interactions, config.features)
        resource_features = build_resource_features(corpus, interactions, config.features)
        sampler = GibbsSampler(ratings[order], user_features, resource_features, self.seed, config.sampler)
        for _ in range(config.burn_in_sweeps):
            sampler.run_sweep(sample_variances=False)
        segments = []
        for segment_index in range(config.segment_count):
            progress(segment_index, config.segment_count)
            segments.append(_sample_segment(sampler, ratings.values[order], config.sweeps_per_segment))

        posterior = {name: np.stack([segment[name] for segment in segments]) for name in segments[0]}
        error_probabilities, adjustments = (
            posterior.pop(name).mean(axis=0)[np.argsort(order)] for name in ("error_probabilities", "adjustments")
        )
        resource_arrays = _expand_resources(posterior, sampler.resources, resource_features, corpus.item_count)
        other_arrays = {name: posterior[name] for name in UNEXPANDED_ARRAY_NAMES}
        self.arrays = {
            **self.arrays,
            **resource_arrays,
            **other_arrays,
            "history_indices": sampler.users.active_columns,
        }
        is_noisy = (error_probabilities >= config.min_error_probability) & (
            np.abs(adjustments) >= config.min_correction
        )
        corrected_values = np.clip(ratings.values + adjustments * is_noisy, MIN_RATING, MAX_RATING)
        return NoiseCorrection(corrected_values, error_probabilities * is_noisy)

    def _predict_unclipped(self, query: UserQuery, resource_indices: IndexArray) -> FloatArray:
        if "resource_factors" not in self.arrays:
            return np.full(len(resource_indices), float(NEUTRAL_RATING))
        user_factors, user_noise_scale = self._fold_in_user(query)
        resource_factors, resource_noise_scales = self._get_resource_parameters(resource_indices)
        latent_means = _compute_latent_means(user_factors, resource_factors).mean(axis=0)
        noise_stds = np.hypot(user_noise_scale * resource_noise_scales.mean(axis=0), self.config.prediction_noise_std)
        cdf = ordinal.compute_cdf(self.arrays["thresholds"].mean(axis=0), latent_means, noise_stds)
        return ordinal.compute_expected_ratings(cdf)

    def _get_resource_parameters(self, resource_indices: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Return the factors (segments × resources × factors) and the noise scales (segments × resources)."""
        return (
            self.arrays["resource_factors"].take(resource_indices, axis=1).astype(np.float32),
            self.arrays["resource_noise_scales"].take(resource_indices, axis=1),
        )

    def _compute_user_prior(self, seen_indices: IndexArray) -> FloatArray:
        """Return the prior mean (segments × factors) of a user who rated or saved `seen_indices`."""
        history_indices = self.arrays["history_indices"]  # The resources that have a weight, ascending.
        columns = np.searchsorted(history_indices, seen_indices).clip(max=len(history_indices) - 1)
        columns = columns[history_indices[columns] == seen_indices]
        weight_sums = self.arrays["user_feature_weights"].take(columns, axis=1).sum(axis=1)
        history_effect = weight_sums * self.config.features.history_weight / np.sqrt(max(len(seen_indices), 1))
        return self.arrays["user_intercept"] + history_effect

    def _fold_in_user(self, query: UserQuery) -> tuple[FloatArray, float]:
        """Estimate the user's factors (segments × factors) and noise scale by expectation maximisation."""
        prior_noise_variance = self.config.sampler.prior_noise_variance
        prior_count = self.config.sampler.user_noise_prior_count
        rated_indices, values = get_rating_arrays(query)
        prior_mean = self._compute_user_prior(np.union1d(rated_indices, np.array(query.saved, np.intp)))
        prior_variance = self.arrays["user_factor_variance"]
        prior_precision = np.eye(prior_mean.shape[1]) / prior_variance[..., None]
        resource_factors, resource_scales = self._get_resource_parameters(rated_indices)
        thresholds, categories = self.arrays["thresholds"].mean(axis=0), ordinal.to_categories(values)
        design = build_design_matrix(resource_factors)
        weighted_design = (design / resource_scales[..., None] ** 2).transpose(0, 2, 1)
        gram = weighted_design @ design

        user_factors, user_scale = prior_mean, np.sqrt(prior_noise_variance)
        for _ in range(self.config.fold_in_steps):
            latent_means = _compute_latent_means(user_factors, resource_factors)
            first_moments, second_moments = ordinal.compute_residual_moments(
                thresholds, latent_means, user_scale * resource_scales, categories
            )
            targets = latent_means + first_moments * user_scale * resource_scales - resource_factors[..., 0]
            right_side = weighted_design @ targets[..., None] / user_scale**2 + (prior_mean / prior_variance)[..., None]
            user_factors = np.linalg.solve(gram / user_scale**2 + prior_precision, right_side)[..., 0]
            sum_of_squares = second_moments.mean(axis=0).sum() * user_scale**2 + prior_count * prior_noise_variance
            user_scale = np.sqrt(sum_of_squares / (len(rated_indices) + prior_count))
        return user_factors, user_scale


def _compute_latent_means(user_factors: FloatArray, resource_factors: FloatArray) -> FloatArray:
    """Return one user's mean latent scores, segments × resources: both biases plus the dot product of the factors."""
    user_design = build_design_matrix(user_factors).astype(np.float32)
    return (resource_factors @ user_design[..., None])[..., 0] + user_factors[:, :1]


def _sample_segment(sampler: GibbsSampler, values: FloatArray, sweep_count: int) -> dict[str, Array]:
    """Run `sweep_count` sweeps and return the mean of each parameter. `values` are in the sampler's order."""
    users, resources = sampler.users, sampler.resources
    means: dict[str, Array] = {}
    for _ in range(sweep_count):
        errors, expected_ratings = sampler.run_sweep(sample_variances=True)
        flip_adjustments = MIN_RATING + MAX_RATING - 2 * values
        state = {
            "error_probabilities": errors.flip + errors.random,
            "adjustments": errors.flip * flip_adjustments + errors.random * (expected_ratings - values),
            "resource_factors": resources.conditional_means,
            "resource_noise_scales": resources.noise_scales,
            "resource_feature_weights": resources.feature_weights,
            "resource_intercept": resources.intercept,
            "user_feature_weights": users.feature_weights,
            "user_intercept": users.intercept,
            "user_factor_variance": users.factor_variance,
            "thresholds": sampler.thresholds,
        }
        for name, array in state.items():
            means[name] = means.get(name, 0) + array / sweep_count
    return means


def _expand_resources(
    posterior: dict[str, Array], block: FactorBlock, features: SideFeatures, resource_count: int
) -> dict[str, Array]:
    """Return every resource's factors and noise scales. One with no rating gets the prior given its features."""
    weights, intercepts = posterior["resource_feature_weights"], posterior["resource_intercept"]
    factors = np.empty((len(weights), resource_count, block.config.factor_count), np.float16)
    all_rows = np.arange(resource_count)
    for batch in iterate_blocks(resource_count):
        batch_features = features.encode_rows(all_rows[batch])[:, block.active_columns]
        for segment_index, segment_weights in enumerate(weights):
            factors[segment_index, batch] = batch_features @ segment_weights + intercepts[segment_index]
    noise_scales = np.full(factors.shape[:2], np.sqrt(block.config.prior_noise_variance), np.float32)
    factors[:, block.active_rows] = posterior["resource_factors"]
    noise_scales[:, block.active_rows] = posterior["resource_noise_scales"]
    return {"resource_factors": factors, "resource_noise_scales": noise_scales}
