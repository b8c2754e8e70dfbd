"""The default scorer, which runs the pipeline from a query to scored candidates."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Self

import numpy as np

from recommender.engine.arrays import normalize_l2, pack_arrays, select_top_k, unpack_arrays
from recommender.engine.collaborative import CollaborativeIndex
from recommender.engine.content import ContentIndex
from recommender.engine.elicitation.posterior import Posterior
from recommender.engine.elicitation.prototypes import UserPrototypes
from recommender.engine.ranking.adjustments import (
    compute_correction_scores,
    compute_discipline_preferences,
    compute_dislike_penalties,
)
from recommender.engine.ranking.candidates import (
    retrieve_cold_start_candidates,
    retrieve_seeded_candidates,
)
from recommender.engine.ranking.config import CANDIDATES, RANKER, SCORING
from recommender.engine.ranking.feature_context import FeatureContext
from recommender.engine.ranking.features import COLUMN_SIGNALS, DEFAULT_WEIGHTS, extract_features
from recommender.engine.ranking.interests import InactiveInterests, cluster_seeds
from recommender.engine.ranking.ranker import RankingModel, compute_save_probabilities, train_ranking_model
from recommender.engine.ranking.seeds import SeedMatches, Seeds
from recommender.engine.ranking.training_data import build_training_examples, generate_holdouts
from recommender.engine.scoring import Array, Arrays, Corpus, UserQuery

RANKER_COMPONENT = "ranker"
"""The key of the ranking model's output in `ScoredCandidates.components`."""


@dataclass(frozen=True)
class ScoredCandidates:
    items: Array
    seeds: Seeds
    interest_labels: Array
    """The cluster label of each seed."""
    components: Mapping[str, Array] = field(default_factory=dict)
    """The additive terms of `logits`. Every key but RANKER_COMPONENT is the name of a signal."""
    features: Array | None = None
    """Candidates × feature columns, or None for a query without seeds."""
    context: FeatureContext | None = None
    """The intermediate results behind `features`."""

    @property
    def logits(self) -> Array:
        return sum(self.components.values(), np.zeros(len(self.items)))

    @property
    def expected_save_count(self) -> float:
        """The number of future saves that the user's save probabilities refer to."""
        return max(len(self.seeds) / SCORING.seeds_per_expected_save, SCORING.min_expected_saves)


class HybridScorer:
    """Scores each item by the probability that the user saves it.

    With `only_signal`, nothing is trained and only that signal's features count, at their default weights.
    """

    def __init__(self, only_signal: str | None = None) -> None:
        self.only_signal = only_signal
        self.holdout_predictions: dict[str, Array] = {}
        """Set by `fit`, and not stored by `to_arrays`. See `_train_ranker`."""

    def fit(self, corpus: Corpus) -> Self:
        self.content = ContentIndex.from_corpus(corpus)
        if self.only_signal:
            self.ranker = RankingModel.from_weights(DEFAULT_WEIGHTS * (self.only_signal == COLUMN_SIGNALS))
        else:
            self.ranker, self.holdout_predictions = _train_ranker(self.content, corpus)
        self.collaborative = CollaborativeIndex.from_corpus(corpus, self.content.embeddings)
        self.prototypes = UserPrototypes.from_indexes(self.content, self.collaborative)
        return self

    def update_items(self, items: Array, corpus: Corpus) -> Self:
        """Return a copy in which `items`, which may be new, have the metadata of `corpus`. Nothing is trained."""
        scorer = copy(self)
        scorer.content = self.content.update_items(items, corpus)
        scorer.collaborative = self.collaborative.update_items(items, scorer.content.embeddings[items])
        scorer.prototypes = self.prototypes.resize_catalogue(scorer.item_count)
        return scorer

    @property
    def item_count(self) -> int:
        return len(self.content.title_hashes)

    def score(self, queries: Sequence[UserQuery], allowed: Array | None = None) -> Array:
        """Return queries × items. A liked item gets the mean of the top scores, and any other non-candidate gets 0."""
        scores = np.zeros((len(queries), self.item_count), np.float32)
        if allowed is None:
            allowed = np.ones(self.item_count, bool)
        for row, query in zip(scores, queries, strict=True):
            query = query.restrict_to_catalogue(self.item_count)
            candidates = self.score_candidates(query, allowed)
            if len(candidates.items):
                probabilities = compute_save_probabilities(candidates.logits, candidates.expected_save_count)
                row[candidates.items] = probabilities
                row[query.liked_items] = probabilities[select_top_k(probabilities, SCORING.liked_score_top_k)].mean()
        return scores

    def build_seeds(self, query: UserQuery) -> Seeds:
        return Seeds.from_query(query, self.content, self.collaborative)

    def compute_posterior(self, query: UserQuery, seeds: Seeds) -> Posterior:
        prior = self.prototypes.compute_prior(seeds.liked_items, seeds.collaborative_embeddings)
        return Posterior.from_rounds(self.prototypes, self.collaborative, prior, query.rounds)

    def score_candidates(
        self, query: UserQuery, allowed: Array, posterior: Posterior | None = None
    ) -> ScoredCandidates:
        """Retrieve and score candidates among the `allowed` items. Pass `posterior` if it is already computed."""
        seeds = self.build_seeds(query)
        interest_labels = cluster_seeds(self.content, query, seeds).labels
        inactive_interests = InactiveInterests.from_query(query, seeds, self.content, self.collaborative)
        allowed = allowed.copy()
        allowed[query.seen_items] = False
        if not allowed.any():
            return ScoredCandidates(np.zeros(0, int), seeds, interest_labels)
        if posterior is None and (query.has_judgements or not len(seeds)):
            posterior = self.compute_posterior(query, seeds)
        levels = self.content.discipline_levels
        profile = normalize_l2(levels[seeds.liked_items].sum(axis=0) if query.profile is None else query.profile)
        preferences = compute_discipline_preferences(self.content, query, len(self.collaborative.user_embeddings))

        if posterior and not len(seeds):
            discipline_weights = SCORING.profile_weight * profile + preferences
            items = retrieve_cold_start_candidates(self.content, posterior, query, allowed, discipline_weights)
            items = inactive_interests.exclude_from_candidates(items)
            components = {"popularity": self._compute_prior_logits(items, posterior)}
            candidates = ScoredCandidates(items, seeds, interest_labels, components)
        else:
            matches = SeedMatches.from_seeds(self.content, self.collaborative, seeds, query.user_index)
            items = retrieve_seeded_candidates(matches, query, allowed, interest_labels, inactive_interests)
            if not len(items := inactive_interests.exclude_from_candidates(items)):
                return ScoredCandidates(items, seeds, interest_labels)
            context = FeatureContext(matches, items, profile)
            features = extract_features(context)
            components = {RANKER_COMPONENT: self.ranker.compute_logits(features)}
            candidates = ScoredCandidates(items, seeds, interest_labels, components, features, context)

        adjustments = self._compute_adjustments(query, candidates, posterior, profile, preferences)
        return replace(candidates, components=components | adjustments)

    def _compute_prior_logits(self, items: Array, posterior: Posterior) -> Array:
        """Return the logits of `items` for a user without seeds, from their prior prototype mass and recency."""
        mass = self.prototypes.compute_item_mass(posterior.prior, items)
        mass += CANDIDATES.cold_start_smoothing / self.item_count
        return np.log(mass) + SCORING.cold_start_bias + SCORING.recency_weight * self.content.recency[items]

    def _compute_adjustments(
        self,
        query: UserQuery,
        candidates: ScoredCandidates,
        posterior: Posterior | None,
        profile: Array,
        discipline_preferences: Array,
    ) -> dict[str, Array]:
        """Return the untrained logit terms of `candidates`, by signal name."""
        content, items, adjustments = self.content, candidates.items, {}
        if posterior and query.has_judgements:
            log_lift = posterior.compute_log_lift(items) + content.discipline_vectors[items] @ discipline_preferences
            adjustments["answers"] = (SCORING.seeded_judgement_weight if len(candidates.seeds) else 1) * log_lift
        if not self.only_signal:
            adjustments["profile"] = SCORING.profile_weight * (content.discipline_vectors[items] @ profile)
        if query.corrections:
            adjustments["corrections"] = SCORING.correction_weight * compute_correction_scores(content, query, items)
        if query.disliked_items:
            adjustments["dislikes"] = -SCORING.dislike_weight * compute_dislike_penalties(content, query, items)
        return adjustments

    def to_arrays(self) -> dict[str, Array]:
        return {
            **pack_arrays("content", self.content),
            **pack_arrays("collaborative", self.collaborative),
            **pack_arrays("prototypes", self.prototypes),
            **pack_arrays("ranker", self.ranker),
            "only_signal": np.frombuffer((self.only_signal or "").encode(), np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        scorer = cls(arrays["only_signal"].tobytes().decode() or None)
        scorer.content = unpack_arrays("content", ContentIndex, arrays)
        scorer.collaborative = unpack_arrays("collaborative", CollaborativeIndex, arrays)
        scorer.prototypes = unpack_arrays("prototypes", UserPrototypes, arrays)
        scorer.ranker = unpack_arrays("ranker", RankingModel, arrays)
        return scorer


def _train_ranker(content: ContentIndex, corpus: Corpus) -> tuple[RankingModel, dict[str, Array]]:
    """Return the ranking model and its holdout predictions, which are empty if `corpus` is too small to train on.

    For each of `users`, the predictions have a row of `items` (-1 for padding) and of their `probabilities`.
    `relevant_users` and `relevant_items` are the coordinates of the held-out saves.
    """
    holdouts = generate_holdouts(corpus)
    latest_holdout = next(holdouts, None)
    if latest_holdout is None or len(cases := latest_holdout.cases) < RANKER.min_training_lists:
        return RankingModel.from_weights(), {}
    examples, items = build_training_examples(content, latest_holdout)
    for holdout in takewhile(lambda holdout: holdout.cases, holdouts):
        if examples.is_sufficient:
            break
        examples = examples.concatenate(build_training_examples(content, holdout)[0])
    ranker = train_ranking_model(examples, is_chronological=latest_holdout.is_chronological)
    rows = [row for row, case in enumerate(cases) if case.query.user_index is not None]
    users = np.array([cases[row].query.user_index for row in rows])
    relevant_counts = np.array([len(cases[row].relevant_items) for row in rows])
    logits = np.array([ranker.compute_logits(examples.features[row]) for row in rows])
    logits[~examples.is_candidate[rows]] = -np.inf
    expected_save_counts = np.maximum(relevant_counts, SCORING.min_expected_saves)[:, None]
    return ranker, {
        "users": users,
        "items": items[rows],
        "probabilities": compute_save_probabilities(logits, expected_save_counts),
        "relevant_users": users.repeat(relevant_counts),
        "relevant_items": np.concatenate([cases[row].relevant_items for row in rows]),
    }
