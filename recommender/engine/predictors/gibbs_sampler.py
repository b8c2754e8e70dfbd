"""The Gibbs sampler of `OrdinalFactorModel`.

A rating's latent score is normal. Its mean is the user's and the resource's biases plus the dot product of their
factors, and its standard deviation is the product of their noise scales. The factors are normal around a linear
function of the side features. Column 0 of the factors is the bias.
"""

import numpy as np
from scipy import sparse

from recommender.engine.predictors import ordinal
from recommender.engine.predictors.config import SamplerConfig
from recommender.engine.predictors.features import SideFeatures
from recommender.engine.predictors.ordinal import ErrorProbabilities
from recommender.engine.predictors.ratings import FloatArray, IndexArray, Ratings

DOT_PRODUCT_EPSILON = 1e-20
"""Keeps the step size of the conjugate gradient solver finite when the residual is zero."""


class FactorBlock:
    """The parameters of all users or of all resources.

    Only the active rows, which have a rating, and the feature columns that occur in them are sampled.
    `rating_rows` maps each rating to its index among the active rows.
    """

    def __init__(
        self,
        features: SideFeatures,
        row_indices: IndexArray,
        noise_prior_count: int,
        rng: np.random.Generator,
        config: SamplerConfig,
    ) -> None:
        self.noise_prior_count, self.rng, self.config = noise_prior_count, rng, config
        self.active_rows, self.rating_rows, self.rating_counts = np.unique(
            row_indices, return_inverse=True, return_counts=True
        )
        active_features = features.encode_rows(self.active_rows)
        self.active_columns = np.unique(active_features.indices)
        self.features = active_features[:, self.active_columns]
        self.transposed_features = self.features.T.tocsr()
        self.preconditioner = self.features.power(2).sum(axis=0)[:, None] + 1

        (row_count, column_count), factor_count = self.features.shape, config.factor_count
        self.feature_weights = np.zeros((column_count, factor_count), np.float32)
        self.intercept = np.zeros(factor_count, np.float32)
        self.factor_variance = np.full(factor_count, config.prior_factor_variance, np.float32)
        self.feature_effects, self.factors, self.conditional_means = np.zeros((3, row_count, factor_count), np.float32)
        self.noise_scales = np.full(row_count, np.sqrt(config.prior_noise_variance), np.float32)

    def sample_factors(self, precisions: sparse.sparray, targets: sparse.sparray, other_factors: FloatArray) -> None:
        """Sample one factor at a time for all rows, and store the means of those draws in `conditional_means`.

        `precisions` and the precision-weighted `targets` are this block's rows × the rows of `other_factors`.
        """
        factor_count = self.config.factor_count
        design = build_design_matrix(other_factors)
        upper_rows, upper_columns = np.triu_indices(factor_count)
        packed_indices = np.empty((factor_count, factor_count), np.intp)
        packed_indices[upper_rows, upper_columns] = np.arange(len(upper_rows))
        packed_indices[upper_columns, upper_rows] = np.arange(len(upper_rows))
        packed_gram = (precisions @ (design.take(upper_rows, axis=1) * design.take(upper_columns, axis=1))).T.copy()
        means = (targets @ design + (self.feature_effects + self.intercept) / self.factor_variance).T.copy()
        factors, noise = self.factors.T.copy(), self._sample_standard_normal(means.shape)
        for k in range(factor_count):
            gram_row, factors[k] = packed_gram[packed_indices[k]], 0
            precision = gram_row[k] + 1 / self.factor_variance[k]
            means[k] = (means[k] - np.einsum("kn,kn->n", gram_row, factors)) / precision
            factors[k] = means[k] + noise[k] / np.sqrt(precision)
        self.factors, self.conditional_means = factors.T.copy(), means.T

    def sample_feature_weights(self) -> None:
        """Sample by ridge regression on perturbed targets, with conjugate gradients started at the previous sample."""
        factor_std = np.sqrt(self.factor_variance)
        target_noise = factor_std * self._sample_standard_normal(self.factors.shape)
        weight_noise = factor_std * self._sample_standard_normal(self.feature_weights.shape)
        targets = self.factors - self.feature_effects - self.intercept + target_noise
        residual = self.transposed_features @ targets + weight_noise - self.feature_weights
        direction = np.zeros_like(residual)
        previous_norm: FloatArray = np.ones(self.config.factor_count, np.float32)
        for _ in range(self.config.conjugate_gradient_steps):
            preconditioned_residual = residual / self.preconditioner
            residual_norm = _compute_column_dot_products(residual, preconditioned_residual)
            direction = preconditioned_residual + residual_norm / previous_norm * direction
            previous_norm = residual_norm
            effect_direction = self.features @ direction
            hessian_product = self.transposed_features @ effect_direction + direction
            step_size = residual_norm / _compute_column_dot_products(direction, hessian_product)
            self.feature_weights += step_size * direction
            self.feature_effects += step_size * effect_direction
            residual -= step_size * hessian_product
        self.intercept = (self.factors - self.feature_effects).sum(axis=0) / (len(self.factors) + 1)

    def sample_factor_variance(self) -> None:
        config, weights = self.config, self.feature_weights
        residuals = self.factors - self.feature_effects - self.intercept
        squares = _compute_column_dot_products(residuals, residuals) + _compute_column_dot_products(weights, weights)
        prior_squares = config.factor_variance_prior_count * config.prior_factor_variance
        degrees_of_freedom = len(residuals) + len(weights) + config.factor_variance_prior_count
        chi_squares = self.rng.chisquare(degrees_of_freedom, config.factor_count)
        self.factor_variance[:] = (squares + prior_squares) / chi_squares

    def sample_noise_scales(self, standardized_residuals: FloatArray) -> None:
        """Sample from each rating's latent residual, given in units of its current standard deviation."""
        row_count = len(self.noise_scales)
        squares = np.bincount(self.rating_rows, standardized_residuals**2, row_count) * self.noise_scales**2
        prior_squares = self.noise_prior_count * self.config.prior_noise_variance
        chi_squares = self.rng.chisquare(self.rating_counts + self.noise_prior_count)
        self.noise_scales[:] = np.sqrt((squares + prior_squares) / chi_squares)

    def _sample_standard_normal(self, shape: tuple[int, ...]) -> FloatArray:
        return self.rng.standard_normal(shape, np.float32)


class GibbsSampler:
    """The state of the Markov chain. `ratings` must be in row-major order."""

    def __init__(
        self,
        ratings: Ratings,
        user_features: SideFeatures,
        resource_features: SideFeatures,
        seed: int,
        config: SamplerConfig,
    ) -> None:
        self.rng, self.config = np.random.default_rng(seed), config
        self.users = FactorBlock(user_features, ratings.user_indices, config.user_noise_prior_count, self.rng, config)
        self.resources = FactorBlock(
            resource_features, ratings.resource_indices, config.resource_noise_prior_count, self.rng, config
        )
        self.sparsity_pattern = Ratings.from_coordinates(
            self.users.rating_rows, self.resources.rating_rows, ratings.values
        ).to_matrix()
        self.categories, self.is_unconfirmed = ordinal.to_categories(ratings.values), ~ratings.confirmed
        self.thresholds = ordinal.compute_thresholds(self.categories)
        self.prior_error_rates = np.array([config.prior_flip_rate, config.prior_random_rate])
        self.error_rates = ErrorProbabilities(*self.prior_error_rates.astype(np.float32))

    def run_sweep(self, *, sample_variances: bool) -> tuple[ErrorProbabilities, FloatArray]:
        """Sample every parameter once. Return each rating's posterior error probabilities and its expected value."""
        users, resources = self.users, self.resources
        user_factors = users.factors.take(users.rating_rows, axis=0)
        resource_factors = resources.factors.take(resources.rating_rows, axis=0)
        dot_products = np.einsum("nk,nk->n", user_factors[:, 1:], resource_factors[:, 1:])
        latent_means = user_factors[:, 0] + resource_factors[:, 0] + dot_products
        noise_stds = self._compute_noise_stds()
        cdf = ordinal.compute_cdf(self.thresholds, latent_means, noise_stds)
        errors = ordinal.compute_error_posteriors(cdf, self.categories, self.error_rates, self.is_unconfirmed)
        residuals = noise_stds * ordinal.sample_residuals(cdf, self.categories, errors, self.rng)
        self._update_error_rates(errors)
        self._update_thresholds(errors)
        for block in users, resources:
            block.sample_noise_scales(residuals / self._compute_noise_stds())

        latent_scores, precisions = latent_means + residuals, self._compute_noise_stds() ** -2
        user_targets = precisions * (latent_scores - resource_factors[:, 0])
        users.sample_factors(self._to_matrix(precisions), self._to_matrix(user_targets), resources.factors)
        resource_targets = precisions * (latent_scores - users.factors[:, 0].take(users.rating_rows))
        resources.sample_factors(self._to_matrix(precisions).T, self._to_matrix(resource_targets).T, users.factors)
        for block in users, resources:
            block.sample_feature_weights()
            if sample_variances:
                block.sample_factor_variance()
        return errors, ordinal.compute_expected_ratings(cdf)

    def _update_error_rates(self, errors: ErrorProbabilities) -> None:
        prior_count = self.config.error_rate_prior_count
        error_counts = np.array([errors.flip.sum(), errors.random.sum()]) + prior_count * self.prior_error_rates
        rates = error_counts / (np.count_nonzero(self.is_unconfirmed) + prior_count)
        self.error_rates = ErrorProbabilities(*np.minimum(rates, self.config.max_error_rate).astype(np.float32))

    def _update_thresholds(self, errors: ErrorProbabilities) -> None:
        is_flipped = self.rng.random(len(self.categories), np.float32) < errors.flip
        intended_categories = np.where(is_flipped, ordinal.flip_categories(self.categories), self.categories)
        self.thresholds = ordinal.compute_thresholds(intended_categories)

    def _compute_noise_stds(self) -> FloatArray:
        users, resources = self.users, self.resources
        return users.noise_scales.take(users.rating_rows) * resources.noise_scales.take(resources.rating_rows)

    def _to_matrix(self, values: FloatArray) -> sparse.csr_array:
        """Arrange `values`, one for each rating, as active users × active resources."""
        pattern = self.sparsity_pattern
        return sparse.csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def build_design_matrix(factors: FloatArray) -> FloatArray:
    """Return `factors` with ones in the bias column: the regressors of the other block's factors."""
    return np.concatenate([np.ones_like(factors[..., :1]), factors[..., 1:]], axis=-1)


def _compute_column_dot_products(left: FloatArray, right: FloatArray) -> FloatArray:
    return np.einsum("nk,nk->k", left, right) + DOT_PRODUCT_EPSILON
