"""Automatic strategy selection: training the selector on synthetic groups, and applying it to a real group."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Q
from scipy.sparse import csr_array

from jobs.queue import ProgressCallback, ignore_progress
from jobs.storage.artifacts import Artifact
from library.arrays import find_indices
from recommender.engine.groups.aggregation import STRATEGIES
from recommender.engine.groups.attributes import compute_attributes
from recommender.engine.groups.decision_tree import Conditions
from recommender.engine.groups.formation import sample_mixed_groups
from recommender.engine.groups.selector import StrategySelector, cross_validate
from recommender.engine.groups.simulation import HoldoutPanel, compute_relevance_levels
from recommender.engine.scoring import Array, Arrays, is_positive_feedback
from recommender.models.feedback import Feedback
from recommender.ranking.training import HOLDOUT_ARTIFACT
from recommender.reading_lists.config import SELECTOR_TRAINING_CONFIG
from recommender.reading_lists.group_scores import GroupScores

SELECTOR_ARTIFACT = Artifact("group-choice", schema_version=2, rebuild_task="recommender.train_group_choice")
SCORE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class TrainedSelector:
    """The stored selector, with its cross-validation results."""

    selector: StrategySelector
    strategy_names: list[str]
    uses_ratings: bool
    group_count: int
    baseline_scores: list[float]
    """The mean score of always using each of `strategy_names`."""
    cross_validation_score: float

    @classmethod
    def load(cls) -> Self | None:
        if (arrays := SELECTOR_ARTIFACT.load()) is None:
            return None
        names = ("strategy_names", "uses_ratings", "group_count", "baseline_scores", "cross_validation_score")
        return cls(StrategySelector.from_arrays(arrays), **{name: arrays[name].tolist() for name in names})

    @property
    def is_validated(self) -> bool:
        """Whether the rules scored at least as well as the best fixed strategy in cross-validation."""
        return bool(self.selector.rules) and self.cross_validation_score >= max(self.baseline_scores) - SCORE_TOLERANCE

    @property
    def default_strategy_name(self) -> str:
        return self.strategy_names[self.selector.default_strategy]


def select_strategy(group_scores: GroupScores) -> tuple[str, Conditions]:
    """Return the name of the strategy for the group, and the conditions of the rule that selected it, if any.

    No rule is applied to a small group, where its conditions would reveal to one member how another reads and rates.
    """
    trained = TrainedSelector.load()
    if trained is None:
        return get_allowed_strategies()[0], ()
    if not trained.is_validated or group_scores.is_small_group:
        return trained.default_strategy_name, ()
    saves, ratings = _load_feedback_matrices(group_scores.user_ids)
    columns = np.union1d(saves.indices, ratings.indices)
    attribute_values = compute_attributes(
        saves[:, columns].toarray() > 0,
        ratings[:, columns].toarray(),
        group_scores.member_scores.utilities,
        use_ratings=trained.uses_ratings,
    )
    strategy_index, rule = trained.selector.select_strategy(attribute_values)
    return trained.strategy_names[strategy_index], rule.conditions if rule else ()


def train_selector(progress: ProgressCallback = ignore_progress) -> None:
    """Train and store the selector from the ranking's holdout predictions, unless its inputs are unchanged."""
    config = SELECTOR_TRAINING_CONFIG
    holdout, strategy_names = HOLDOUT_ARTIFACT.load(), get_allowed_strategies()
    if holdout is None or len(holdout["user_ids"]) < config.min_user_count:
        SELECTOR_ARTIFACT.delete()
        return
    fingerprint, stored_arrays = f"{holdout['probabilities'].sum()} {strategy_names}", SELECTOR_ARTIFACT.load()
    if stored_arrays is not None and stored_arrays["fingerprint"] == fingerprint:
        return
    progress(0, 2)
    panel = _build_panel(holdout)
    group_count = min(config.max_group_count, config.groups_per_user * panel.user_count)
    groups = sample_mixed_groups(panel.saves, config.group_sizes, group_count, np.random.default_rng(0))
    attribute_values, strategy_scores = panel.evaluate_strategies(groups, strategy_names)
    progress(1, 2)
    metadata = {
        "fingerprint": fingerprint,
        "strategy_names": strategy_names,
        "uses_ratings": panel.uses_ratings,
        "group_count": group_count,
        "baseline_scores": strategy_scores.mean(axis=0),
        "cross_validation_score": cross_validate(attribute_values, strategy_scores).mean(),
    }
    selector = StrategySelector.fit(attribute_values, strategy_scores)
    SELECTOR_ARTIFACT.save(selector.to_arrays() | {name: np.array(value) for name, value in metadata.items()})


def get_allowed_strategies() -> list[str]:
    """Return `settings.GROUP_STRATEGIES`. Raise ImproperlyConfigured if it is empty or has an unknown name."""
    if not settings.GROUP_STRATEGIES or set(settings.GROUP_STRATEGIES) - STRATEGIES.keys():
        raise ImproperlyConfigured(
            f"BOOKWHEEL_GROUP_STRATEGIES is {','.join(settings.GROUP_STRATEGIES)!r}, "
            f"but must name one or more of: {', '.join(STRATEGIES)}."
        )
    return list(settings.GROUP_STRATEGIES)


def _build_panel(holdout: Arrays) -> HoldoutPanel:
    """Return the users of `holdout` by ascending id, with resource ids as column indices."""
    order = np.argsort(holdout["user_ids"])
    user_ids, item_ids, scores = (holdout[name][order] for name in ("user_ids", "item_ids", "probabilities"))
    relevant_rows, relevant_ids = find_indices(user_ids, holdout["relevant_user_ids"]), holdout["relevant_item_ids"]
    saves, ratings = _load_feedback_matrices(user_ids, max_resource_id=max(item_ids.max(), relevant_ids.max()))
    relevant_items = csr_array((np.ones(len(relevant_ids)), (relevant_rows, relevant_ids)), saves.shape)
    is_scored = item_ids >= 0
    return HoldoutPanel(
        probabilities=csr_array((scores[is_scored], (is_scored.nonzero()[0], item_ids[is_scored])), saves.shape),
        to_levels=compute_relevance_levels,
        saves=saves - saves * relevant_items,
        ratings=ratings - ratings * relevant_items,
        relevant_items=relevant_items,
    )


def _load_feedback_matrices(user_ids: Array, max_resource_id: int = 0) -> tuple[csr_array, csr_array]:
    """Return the saves and the ratings as ascending `user_ids` × resource ids, up to at least `max_resource_id`."""
    feedback = Feedback.objects.filter(Q(saved=True) | Q(imported=True) | Q(rating__isnull=False), dismissed=False)
    rows = feedback.filter(person__in=user_ids.tolist()).values_list(
        "person", "resource", "rating", "saved", "imported"
    )
    row_user_ids, resource_ids, rating_values, saved, imported = np.array(rows, dtype=float).reshape(-1, 5).T
    coordinates = find_indices(user_ids, row_user_ids), resource_ids.astype(int)
    shape = len(user_ids), max(max_resource_id, coordinates[1].max(initial=0)) + 1
    is_positive = is_positive_feedback(saved + imported > 0, rating_values, dismissed=False)
    saves = csr_array((is_positive, coordinates), shape, float)
    ratings = csr_array((np.nan_to_num(rating_values), coordinates), shape, float)
    saves.eliminate_zeros()
    ratings.eliminate_zeros()
    return saves, ratings
