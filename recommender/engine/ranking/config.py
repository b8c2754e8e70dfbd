"""Tuning constants of the ranking pipeline, with one dataclass per stage."""

from dataclasses import dataclass
from math import inf

type Curve = tuple[tuple[float, float], ...]
"""The points of a piecewise linear function from a measure to a level on S9."""


@dataclass(frozen=True)
class SeedConfig:
    max_liked_items: int = 300
    max_terms: int = 100
    similar_term_weight: float = 0.4
    """Weight in retrieval of the terms that are spelled like those of the seeds."""
    max_typed_topics: int = 3
    """Number of latest typed topics that get their own candidates and quota."""
    half_life_days: int = 30
    min_weight: float = 0.3
    """A seed's weight decays with its age, counted from the latest seed, from 1 towards this."""
    term_damping_exponent: float = 0.3
    """Term weights are divided by the seed count to this power."""


@dataclass(frozen=True)
class CandidateConfig:
    count: int = 200
    exhaustive_limit: int = 1500
    """If at most this many items are allowed, all of them are candidates."""
    shortlist_size: int = 1000
    """Number of best matches by saves, terms and authors that join the pool from the IVF index."""
    count_per_interest: int = 20
    min_interest_share: float = 0.08
    """An interest with a smaller share of the list gets no candidates of its own."""
    neighbour_count: int = 400
    """Number of similar users whose saves are searched."""
    min_neighbour_scale: float = 0.3
    """Neighbour scores are divided by their maximum, or by this if it is larger."""
    term_weight: float = 0.5
    topic_ngram_weight: float = 3.0
    term_neighbour_weight: float = 0.3
    author_bonus: float = 0.2
    embedding_weight: float = 0.7
    interest_embedding_weight: int = 2
    excluded_score: int = -100
    cold_start_count: int = 480
    cold_start_shortlist_size: int = 3000
    """Number of items with the most prototype mass that are scored, with those from the IVF index."""
    cold_start_shift_weight: int = 2
    """Weight of the difference between the posterior and prior mean embeddings."""
    cold_start_smoothing: float = 0.5
    """Prototype mass that is spread evenly over the catalogue."""


@dataclass(frozen=True)
class FeatureConfig:
    neighbour_weight_scales: tuple[float, ...] = (0.02, 0.003, 0.005, 0.005, 0.02)
    """For each kind of neighbour weight, the sum over an item's savers below which the feature is almost 0."""
    co_save_scale: float = 1e-5
    relevance_exponent: int = 3
    """Concentrates the `saved_with_similar` column on the candidates that are most similar to the seeds."""
    year_scale: int = 10
    """The `period` column halves at this distance from the mean year of the liked items."""
    half_lives_days: tuple[float, ...] = (inf, 30, 7)


@dataclass(frozen=True)
class TrainingDataConfig:
    cutoffs: tuple[float, ...] = (0.8, 0.65, 0.5)
    """Quantiles of all saves in order of time. Each splits them into a history and a holdout."""
    holdout_fraction: float = 0.2
    """The fraction of all saves, after a cutoff, that is to be predicted."""
    target_relevant_count: int = 6000
    target_list_count: int = 6000
    """No further cutoff is used once there are this many lists, or they hold `target_relevant_count` held-out saves."""
    max_regular_users: int = 3000
    max_cold_start_users: int = 250
    users_per_cold_start_user: int = 10
    max_cold_start_seeds: int = 5
    min_cold_start_saves: int = 4
    min_missed_fraction: float = 0.2
    """In a small catalogue the candidates include every held-out save, and without this floor the logits diverge."""


@dataclass(frozen=True)
class RankerConfig:
    bias: float = -9.0
    max_logit: int = 30
    max_unsaved_penalty: float = 1.0
    """The most that training on undated saves may subtract from the default logit of an item that nobody has saved."""
    hidden_units: int = 48
    initial_weight_std: float = 0.1
    max_standardized_input: int = 8
    standardization_list_count: int = 1000
    min_feature_std: float = 1e-3
    std_smoothing: float = 0.01
    epochs: int = 12
    max_steps: int = 2000
    batch_size: int = 32
    learning_rate: float = 0.01
    weight_decay: float = 0.3
    first_moment_rate: float = 0.1
    """1 - β₁ of Adam."""
    second_moment_rate: float = 0.01
    """1 - β₂ of Adam."""
    adam_epsilon: float = 1e-8
    list_weight_exponent: float = -0.7
    """A list's weight in the loss is its number of held-out saves to this power."""
    min_training_lists: int = 100
    lists_per_validation_list: int = 5
    max_validation_lists: int = 300


@dataclass(frozen=True)
class ScoringConfig:
    profile_weight: float = 0.3
    recency_weight: float = 0.3
    """Applies where no features are computed."""
    cold_start_bias: int = -2
    seeded_judgement_weight: float = 0.7
    """Weight of comparison judgements for a user who also has seeds."""
    discipline_preference_weight: float = 1.5
    discipline_preference_half_users: int = 500
    """User count that halves `discipline_preference_weight`: prototypes then explain judgements better."""
    correction_weight: float = 2.5
    lowered_discipline_gain: int = 2
    medium_discipline_weight: float = 0.3
    """Weight of a correction from level 0 to "medium", where one to "high" has 0.5."""
    min_high_level: int = 3
    """The level from which an item belongs to a raised discipline."""
    max_raised_disciplines: int = 4
    dislike_weight: float = 5.0
    min_dislike_similarity: float = 0.25
    dislike_norm_order: int = 4
    max_disliked_items: int = 200
    seeds_per_expected_save: int = 4
    min_expected_saves: int = 2
    liked_score_top_k: int = 10
    """A liked item is no candidate, and gets the mean score of this many top candidates."""


@dataclass(frozen=True)
class MutingConfig:
    min_cluster_similarity: float = 0.2
    """An item that is no more similar than this to an inactive interest's centroid is not excluded for that."""
    min_seed_similarity: float = 0.2
    """An item that is no more similar than this to an inactive interest's nearest member is not excluded for that."""
    author_bonus: float = 0.2


@dataclass(frozen=True)
class EvidenceConfig:
    """Levels on S9, where 3.5 rounds to "medium", 5.5 to "high" and 6.5 to "very high"."""

    text_cosine_curve: Curve = ((0.2, 1), (0.33, 3.5), (0.55, 5.5), (0.75, 6.5), (1, 8))
    lsa_cosine_curve: Curve = ((0.25, 1), (0.5, 3.5), (0.75, 5.5), (0.95, 7))
    max_cosine_inflation: float = 0.04
    inflation_catalogue_sizes: tuple[int, int] = (200, 5000)
    """The inflation is at its maximum up to the first item count, and 0 from the second."""
    term_score_curve: Curve = ((0.03, 1), (0.25, 3.5), (0.6, 5.5), (1, 7))
    borrowed_text_level: float = 3
    """See `compute_seed_levels`."""
    single_term_level: float = 4.4
    """The most that one shared word justifies. A title such as "La peste" does not say what the work is about."""
    max_short_record_terms: int = 5
    """The embedding of a record with at most this many distinct terms can be dominated by one of them."""
    topic_match_curve: Curve = ((0.2, 1), (0.65, 3.5), (0.85, 5.5), (1, 6.5))
    """Strict, because one shared word of a two-word topic gives a match of about 0.6."""
    shared_author_level: float = 6
    co_saver_level: float = 5.4
    audience_cosine_curve: Curve = ((0.2, 1), (0.6, 3.4))
    min_audience_size: int = 3
    preferred_level: float = 6.4
    """A comparison shows only a relative preference, so its winner and the items like it are at most "high"."""
    log_lift_curve: Curve = ((0.1, 1), (1, 3.5), (3, 5.4))
    exploration_level: float = 0.5
    """For a user who was indifferent to every pair: the level of the items that are unlike those compared."""
    correction_curve: Curve = ((2, 4), (4, 5.4))
    """From the level that the user gave a discipline."""
    profile_cosine_curve: Curve = ((0.15, 1), (1, 3.4))
    """A discipline has too many subjects to justify more than a weak match."""
    popularity_level: float = 2
    min_popularity_ratio: float = 2
    """An item is popular from this multiple of the mean saver count."""
    min_popular_savers: int = 5
    min_log_lift: float = -1
    """Below this, the judgements contradict an item."""


@dataclass(frozen=True)
class RerankingConfig:
    near_duplicate_similarity: float = 0.98
    """Volumes of a series, described by their titles alone, often have a cosine above 0.95."""
    quota_guarantee: float = 0.7
    """The fraction of its share that a quota gets regardless of scores."""
    raised_discipline_share: float = 0.45
    max_medium_discipline_share: float = 0.25
    """The most that a discipline set to "medium" gets of a list."""
    typed_topic_share: float = 0.4
    min_topic_similarity: float = 0.2
    """The similarity to a typed topic from which an item counts towards the topic's quota."""
    weak_relevance: float = 3.5
    """Relevance below this rounds to less than "medium" on S9."""
    min_listed_relevance: float = 0.5
    """Rounds to "very low", as "null" would deny the evidence that every listed item has."""
    logit_discount: float = 0.25
    """The fraction of the way by which relevance falls from the level of the evidence to that of the logit."""
    penalty_discount: float = 0.4
    """Levels lost for each unit that dislikes and lowered disciplines subtract from the logit."""
    relevance_slope: float = 0.5
    medium_log_probability: float = -4.5
    """Maps to "medium": a probability of about 1 in 100. "Very high" starts at about 1 in 4."""
    min_probability: float = 1e-12


@dataclass(frozen=True)
class ComplementaryConfig:
    first_page_size: int = 12
    main_discipline_fraction: float = 0.5
    """A discipline with at least this fraction of the profile's highest level is a main one."""
    min_complementarity: float = 0.5
    min_items_per_slot: int = 10
    """A stricter filter applies only if it leaves this many items for each list slot."""


@dataclass(frozen=True)
class AttributionConfig:
    min_effect: float = 0.3
    """If no signal adds more than this to the logit, the one with the strongest evidence is cited."""
    level_tolerance: float = 0.5
    """A signal is cited only if the level of its evidence is at most this far below the item's relevance."""


SEEDS = SeedConfig()
CANDIDATES = CandidateConfig()
FEATURE_CONFIG = FeatureConfig()
TRAINING_DATA = TrainingDataConfig()
RANKER = RankerConfig()
SCORING = ScoringConfig()
MUTING = MutingConfig()
EVIDENCE = EvidenceConfig()
RERANKING = RerankingConfig()
COMPLEMENTARY = ComplementaryConfig()
ATTRIBUTION = AttributionConfig()
