"""Training examples for the ranker: candidate lists built from part of each user's saves, labelled by the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import normalize_l2
from recommender.engine.collaborative import CollaborativeIndex
from recommender.engine.content import ContentIndex
from recommender.engine.ranking.candidates import retrieve_best_matches
from recommender.engine.ranking.config import CANDIDATES, TRAINING_DATA
from recommender.engine.ranking.feature_context import FeatureContext
from recommender.engine.ranking.features import COLUMN_NAMES, extract_features
from recommender.engine.ranking.seeds import SeedMatches, Seeds
from recommender.engine.scoring import Array, Corpus, UserQuery


class HoldoutCase(NamedTuple):
    query: UserQuery
    relevant_items: Array
    """The user's held-out saves."""


class Holdout(NamedTuple):
    corpus: Corpus
    """The library as it was at a cutoff."""
    cases: list[HoldoutCase]
    is_chronological: bool
    """Whether most of the held-out saves are from a later day than the cutoff."""


@dataclass(frozen=True)
class TrainingExamples:
    """One candidate list per holdout case, padded to the same length."""

    features: Array
    """Lists × slots × feature columns."""
    is_candidate: Array
    """Lists × slots: false for padding."""
    is_relevant: Array
    """Lists × slots: true for a held-out save."""
    missed_counts: Array
    """The number of held-out saves that are not among each list's candidates."""

    def __len__(self) -> int:
        return len(self.missed_counts)

    @property
    def is_sufficient(self) -> bool:
        config = TRAINING_DATA
        return bool(self.is_relevant.sum() >= config.target_relevant_count) or len(self) >= config.target_list_count

    def concatenate(self, other: TrainingExamples) -> TrainingExamples:
        names = (field.name for field in fields(self))
        return TrainingExamples(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))

    def select_lists(self, rows: Array | slice) -> TrainingExamples:
        return TrainingExamples(
            self.features[rows], self.is_candidate[rows], self.is_relevant[rows], self.missed_counts[rows]
        )


def generate_holdouts(corpus: Corpus) -> Iterator[Holdout]:
    """Yield a holdout for each of `TRAINING_DATA.cutoffs`, latest first.

    All saves are ordered by day, and at random within a day, so undated saves are held out at random. A regular user's
    query has the saves before the cutoff, and those soon after it are relevant. A cold-start user is removed from
    the corpus, and yields two cases: one with the earliest save, and one with the earliest few.
    """
    config, rng, days = TRAINING_DATA, np.random.default_rng(0), corpus.get_save_days()
    saves, order = corpus.saves, np.lexsort((rng.random(len(days)), days))
    users, quantiles = saves.tocoo().coords[0], np.argsort(order) / max(len(days), 1)

    def build_case(entries: Array, seed_count: int, user_index: int | None) -> HoldoutCase:
        items = saves.indices[entries]
        seed_days = dict(zip(items[:seed_count].tolist(), days[entries[:seed_count]].tolist(), strict=True))
        return HoldoutCase(UserQuery(list(seed_days), user_index=user_index, days=seed_days), items[seed_count:])

    for cutoff in config.cutoffs if len(days) else ():
        is_past, is_in_horizon = quantiles < cutoff, quantiles < cutoff + config.holdout_fraction
        past_counts, total_counts = (
            np.bincount(users[mask], minlength=corpus.user_count) for mask in (is_past, is_in_horizon)
        )
        eligible_users = rng.permutation(np.flatnonzero((past_counts > 0) & (total_counts > past_counts)))
        cold_start_count = min(config.max_cold_start_users, len(eligible_users) // config.users_per_cold_start_user)
        # Users without a case keep their saves of the cutoff day, which in an undated corpus are all of them.
        is_visible, cases = days <= days[order[int(cutoff * len(days))]], list[HoldoutCase]()
        is_chronological = bool(2 * np.count_nonzero(~is_visible) > np.count_nonzero(~is_past))
        for position, user_index in enumerate(eligible_users[: cold_start_count + config.max_regular_users].tolist()):
            entries = np.arange(*saves.indptr[user_index : user_index + 2])
            is_visible[entries] = is_past[entries]
            entries = entries[np.argsort(quantiles[entries])][: total_counts[user_index]]
            if position < cold_start_count and len(entries) >= config.min_cold_start_saves:
                is_visible[entries] = False
                few_count = int(rng.integers(2, min(config.max_cold_start_seeds + 1, len(entries))))
                cases += [build_case(entries, seed_count, None) for seed_count in (1, few_count)]
            else:
                cases.append(build_case(entries, int(past_counts[user_index]), user_index))
        visible_saves = csr_array((saves.data[is_visible], (users[is_visible], saves.indices[is_visible])), saves.shape)
        yield Holdout(
            replace(corpus, saves=visible_saves),
            [cases[index] for index in rng.permutation(len(cases))],
            is_chronological,
        )


def build_training_examples(content: ContentIndex, holdout: Holdout) -> tuple[TrainingExamples, Array]:
    """Return a candidate list for each case of `holdout`, and the item in each slot, which is -1 for padding."""
    collaborative, cases = CollaborativeIndex.from_corpus(holdout.corpus, content.embeddings), holdout.cases
    shape = len(cases), CANDIDATES.count
    features = np.zeros((*shape, len(COLUMN_NAMES)), np.float32)
    candidates, is_relevant = np.full(shape, -1), np.zeros(shape, bool)
    for row, (query, relevant_items) in enumerate(cases):
        seeds = Seeds.from_query(query, content, collaborative)
        allowed = np.ones(holdout.corpus.item_count, bool)
        allowed[query.seen_items] = False
        matches = SeedMatches.from_seeds(content, collaborative, seeds, query.user_index)
        items = retrieve_best_matches(matches, allowed, np.zeros(len(seeds), int))
        profile = normalize_l2(content.discipline_levels[seeds.liked_items].sum(axis=0))
        candidates[row, : len(items)] = items
        features[row, : len(items)] = extract_features(FeatureContext(matches, items, profile))
        is_relevant[row] = (candidates[row, :, None] == relevant_items).any(axis=1)
    relevant_counts = np.array([len(case.relevant_items) for case in cases])
    missed_counts: Array = relevant_counts - is_relevant.sum(axis=1)
    missed_fraction = missed_counts.sum() / relevant_counts.sum()
    missed_counts = missed_counts + max(TRAINING_DATA.min_missed_fraction - missed_fraction, 0) * relevant_counts
    return TrainingExamples(features, candidates >= 0, is_relevant, missed_counts), candidates
