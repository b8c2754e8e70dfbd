"""The registry of ranking features.

To add a feature, write one function here and decorate it with `register_feature`. A trained model stores its weights
by column position, so also increment the schema version of `recommender.ranking.model.RANKING_ARTIFACT`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import gather_rows
from recommender.engine.collaborative import RANDOM_WALK, SAVE_COSINE
from recommender.engine.ranking.config import FEATURE_CONFIG
from recommender.engine.ranking.feature_context import FeatureContext
from recommender.engine.scoring import Array
from recommender.engine.support import cap_weights, sum_supported_weights

type Columns = Sequence[Array | float]
"""One entry per column of a feature: a value for each candidate, or a scalar for all of them."""
type FeatureFunction = Callable[[FeatureContext], Columns]

TYPE_CODE_COUNT = 256
MIN_WEIGHT_SUM = 1e-12


@dataclass(frozen=True)
class Signal:
    """A reason that an explanation can cite where `evidence.py` finds it true.

    Its effect is the logit lost when its features are ablated."""

    name: str
    ablate_to_median: bool = False
    """Ablate to the candidates' median instead of 0, because every item has some value for these columns."""


@dataclass(frozen=True)
class Feature:
    compute: FeatureFunction
    default_weights: Mapping[str, float]
    """By column name, in the order that `compute` returns the columns. Training adds a residual to these."""
    signal: Signal | None


FEATURES: list[Feature] = []


def register_feature(
    default_weights: Mapping[str, float], *, signal: Signal | None
) -> Callable[[FeatureFunction], FeatureFunction]:
    """Return a decorator that appends its function to FEATURES. See `Feature` for the parameters."""

    def register_function(compute: FeatureFunction) -> FeatureFunction:
        FEATURES.append(Feature(compute, default_weights, signal))
        return compute

    return register_function


NEIGHBOUR_WEIGHT_SCALES = np.array(FEATURE_CONFIG.neighbour_weight_scales)[:, None]


@register_feature(
    {
        "random_walk": 0.4,
        "neighbour_save_cosine": 0.4,
        "neighbour_combined_similarity": 0.2,
        "neighbour_embedding_similarity": 0.2,
        "neighbour_term_similarity": 0.0,
        "max_neighbour_save_cosine": 0.0,
        "log_co_saver_count": 0.0,
        "saved_with_similar": 0.0,
        "saved_with_co_saves": 0.0,
    },
    signal=Signal("readers"),
)
def compute_neighbour_saves(context: FeatureContext) -> Columns:
    """Sum over each candidate's savers: their similarity to the user, and their saves of other likely candidates."""
    collaborative, item_count = context.matches.collaborative, len(context.items)
    rows, savers, _ = gather_rows(collaborative.item_users, context.items)
    saver_weights = [cap_weights(rows, row.take(savers), item_count) for row in context.matches.neighbour_weights]
    weight_sums = np.array([np.bincount(rows, weights, item_count) for weights in saver_weights])
    max_squared_cosine = np.zeros(item_count)
    np.maximum.at(max_squared_cosine, rows, saver_weights[SAVE_COSINE])
    co_saver_counts = np.bincount(rows, saver_weights[RANDOM_WALK] > 0, item_count)
    columns = [*np.log1p(weight_sums / NEIGHBOUR_WEIGHT_SCALES), np.sqrt(max_squared_cosine), np.log1p(co_saver_counts)]

    similarity = context.text_summary.soft_maximum * context.collaborative_summary.soft_maximum
    similarity_relevance = similarity**FEATURE_CONFIG.relevance_exponent
    co_save_relevance = (weight_sums[RANDOM_WALK] * collaborative.inverse_popularity[context.items] ** 2) ** 2
    damping = collaborative.user_damping[savers]
    for relevance in (similarity_relevance, co_save_relevance):
        shares = (relevance / max(relevance.sum(), MIN_WEIGHT_SUM))[rows]
        other_shares = (np.bincount(savers, shares)[savers] - shares) * damping
        co_save_sums = sum_supported_weights(rows, other_shares**2, item_count)
        columns.append(np.log1p(co_save_sums / FEATURE_CONFIG.co_save_scale))
    return columns


@register_feature({"log_popularity": -0.2}, signal=Signal("popularity", ablate_to_median=True))
def compute_popularity(context: FeatureContext) -> Columns:
    return [np.log1p(context.popularity)]


@register_feature({"saver_activity": 0.0, "saver_coherence": 0.0, "saver_text_cosine": 0.0}, signal=None)
def get_saver_statistics(context: FeatureContext) -> Columns:
    return list(context.matches.collaborative.saver_statistics.take(context.items, axis=0).T)


@register_feature(
    {"centroid_text_cosine": 1.5, "max_text_cosine": 2.0, "soft_max_text_cosine": 0.0}, signal=Signal("text")
)
def get_text_similarity(context: FeatureContext) -> Columns:
    return context.text_summary


@register_feature(
    {
        "centroid_collaborative_cosine": 2.0,
        "max_collaborative_cosine": 1.5,
        "soft_max_collaborative_cosine": 0.0,
        "rare_seed_similarity": 1.0,
    },
    signal=Signal("text"),
)
def compute_collaborative_similarity(context: FeatureContext) -> Columns:
    """Summarize the cosines of the collaborative embeddings. The last column weights rarely saved seeds higher."""
    seed_weights = np.exp(-context.seed_log_popularity / 2)
    rare_seed_similarity = (seed_weights @ context.squared_similarities**2 / seed_weights.mean()) ** 0.25
    return [*context.collaborative_summary, rare_seed_similarity]


@register_feature({"term_score": 2.5}, signal=Signal("words"))
def get_term_scores(context: FeatureContext) -> Columns:
    return [context.term_scores]


@register_feature({"ngram_score": 0.8}, signal=Signal("words"))
def get_ngram_scores(context: FeatureContext) -> Columns:
    return [context.match_terms(context.matches.similar_terms)]


@register_feature({"topic_ngram_score": 15.0}, signal=Signal("topic"))
def get_topic_ngram_scores(context: FeatureContext) -> Columns:
    """Return the best n-gram cosine with a typed topic. Training has no topics, so the default weight stands."""
    return [context.topic_ngram_cosines.max(axis=0, initial=0)]


@register_feature({"shares_author": 1.2}, signal=Signal("authors"))
def get_author_matches(context: FeatureContext) -> Columns:
    return [context.author_matches.max(axis=0)]


@register_feature({"profile_cosine": 0.4}, signal=Signal("profile"))
def compute_profile_similarity(context: FeatureContext) -> Columns:
    return [context.matches.content.discipline_vectors[context.items] @ context.profile]


@register_feature({"type_frequency": 0.2}, signal=None)
def compute_type_frequency(context: FeatureContext) -> Columns:
    """Return the fraction of the liked items that have each candidate's type (Yera et al. 2022, Eq. 2)."""
    types, liked_items = context.matches.content.types, context.matches.seeds.liked_items
    type_counts = np.bincount(types[liked_items], minlength=TYPE_CODE_COUNT)
    return [type_counts[types[context.items]] / max(len(liked_items), 1)]


@register_feature({"period": 0.2, "recency": 0.3}, signal=None)
def compute_year_features(context: FeatureContext) -> Columns:
    """Return each candidate's proximity to the liked items' mean year (Yera et al. 2022, Eq. 4), and its recency."""
    content = context.matches.content
    liked_years = content.years[context.matches.seeds.liked_items]
    liked_years = liked_years[liked_years > 0]
    proximity: Array | float = 0
    if len(liked_years):
        proximity = 1 / (1 + np.abs(content.years[context.items] - liked_years.mean()) / FEATURE_CONFIG.year_scale)
    return [proximity, content.recency[context.items]]


@register_feature(
    {
        f"{match}_{window}": 0.0
        for match in ("text", "terms", "author", "source")
        for window in ("maximum", "all_time", "last_month", "last_week")
    },
    signal=None,
)
def compute_decayed_matches(context: FeatureContext) -> Columns:
    """Aggregate each kind of match over the seeds: its maximum, then its sums at three rates of decay with age."""
    days = context.matches.seeds.days
    weights = 0.5 ** ((days.max() - days) / np.c_[list(FEATURE_CONFIG.half_lives_days)])
    weights = (weights / np.sqrt(weights.sum(axis=1, keepdims=True))).astype(np.float32)
    squared_matches = np.square(np.maximum(context.text_cosines, 0) ** 2), context.term_cosines**2
    columns = []
    for matches in (*squared_matches, context.author_matches, context.source_matches):
        columns += list(np.sqrt([matches.max(axis=0), *(weights @ matches)]))
    return columns


@register_feature({"nearest_seed_age": 0.0, "recent_popularity": 0.0}, signal=None)
def compute_ages(context: FeatureContext) -> Columns:
    """Return the logs of the age of each candidate's nearest seed, and of its recent saves."""
    collaborative, days = context.matches.collaborative, context.matches.seeds.days
    nearest_seed_ages = days.max() - days[context.nearest_seeds]
    return [np.log1p(nearest_seed_ages), np.log1p(collaborative.recent_popularity[context.items])]


@register_feature(
    {"nearest_seed_popularity": 0.0, "log_seed_count": 0.0, "mean_seed_popularity": 0.0, "seed_coherence": 0.0},
    signal=None,
)
def compute_seed_statistics(context: FeatureContext) -> Columns:
    """Describe the user's history, so that the ranker can weight the other features by it."""
    popularity, seed_count = context.seed_log_popularity, len(context.matches.seeds)
    nearest_seed_popularity = popularity[context.nearest_seeds]
    return [nearest_seed_popularity, np.log(seed_count), popularity.mean(), context.text_sum_norm / seed_count]


# Everything below is derived from FEATURES, so register features above this line.
_COLUMN_FEATURES = [feature for feature in FEATURES for _ in feature.default_weights]
COLUMN_NAMES = [name for feature in FEATURES for name in feature.default_weights]
COLUMN_SIGNALS = np.array([feature.signal.name if feature.signal else "" for feature in _COLUMN_FEATURES])
SIGNALS = {feature.signal.name: feature.signal for feature in FEATURES if feature.signal}
DEFAULT_WEIGHTS = np.array([weight for feature in FEATURES for weight in feature.default_weights.values()], np.float32)


def extract_features(context: FeatureContext) -> Array:
    """Return the feature matrix, `context.items` × COLUMN_NAMES."""
    matrix = np.empty((len(COLUMN_NAMES), len(context.items)), np.float32)
    column = 0
    for feature in FEATURES:
        for _, values in zip(feature.default_weights, feature.compute(context), strict=True):
            matrix[column] = values
            column += 1
    return matrix.T
