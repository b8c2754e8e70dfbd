"""Splits of the feedback into training data and held-out test data: at a cutoff date, or at random."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from recommender.engine.predictors.base import Predictor
from recommender.engine.predictors.ratings import MAX_RATING, MIN_RATING, IndexArray, Ratings, compute_implicit_ratings
from recommender.engine.predictors.registry import CorrectedRatings
from recommender.engine.scoring import Corpus, UserQuery, build_user_queries
from recommender.evaluation.cutoff import TEST_FRACTION, Cutoff, build_pair_matrix
from recommender.ratings.dataset import RatingDataset

FLIP_FRACTION = 0.1


@dataclass(frozen=True)
class HoldoutSplit:
    corpus: Corpus
    """The training data, with uncorrected ratings."""
    train_ratings: Ratings
    """The ratings of `corpus`, with their `confirmed` flags."""
    implicit_ratings: Ratings
    """Training ratings derived from use counts, for the pairs that are not in `train_ratings`."""
    relevant_items: sparse.csr_array
    """Users × resources: the held-out saves, imported use and positive ratings."""
    test_ratings: Ratings
    seed: int = 0
    resource_ids: IndexArray | None = None
    user_ids: IndexArray | None = None
    """The database ids of the resource and user indices, or None if the data is not from the database."""
    cutoff: Cutoff | None = None
    """None for a random split."""
    _correction_cache: dict[str, CorrectedRatings] = field(default_factory=dict, init=False)
    _predictor_cache: dict[tuple[str, str], tuple[Predictor, list[UserQuery]]] = field(default_factory=dict, init=False)

    @cached_property
    def test_users(self) -> IndexArray:
        """The ascending indices of the users with a held-out relevant item."""
        return np.flatnonzero(np.diff(self.relevant_items.indptr))

    def get_corrected_ratings(self, noise_method: str) -> CorrectedRatings:
        """Return `train_ratings` corrected by `noise_method`. The result is cached for all studies."""
        if noise_method not in self._correction_cache:
            self._correction_cache[noise_method] = CorrectedRatings(self.corpus, self.train_ratings, noise_method)
        return self._correction_cache[noise_method]

    def get_predictor(self, predictor_name: str, noise_method: str) -> tuple[Predictor, list[UserQuery]]:
        """Return the predictor fitted after `noise_method`, and each user's training query. The result is cached."""
        key = predictor_name, noise_method
        if key not in self._predictor_cache:
            corrected = self.get_corrected_ratings(noise_method)
            predictor = corrected.fit_predictor(predictor_name, self.implicit_ratings)
            queries = build_user_queries(corrected.build_corpus(predictor_name, self.implicit_ratings))
            self._predictor_cache[key] = predictor, queries
        return self._predictor_cache[key]

    @cached_property
    def flipped(self) -> HoldoutSplit:
        """This split with the scale reversed for a random `FLIP_FRACTION` of the unconfirmed training ratings."""
        values = self.train_ratings.values
        is_sampled = np.random.default_rng([self.seed, 1]).random(len(values)) < FLIP_FRACTION
        is_flipped = is_sampled & ~self.train_ratings.confirmed
        ratings = self.train_ratings.replace_values(np.where(is_flipped, MIN_RATING + MAX_RATING - values, values))
        return replace(self, train_ratings=ratings, corpus=replace(self.corpus, ratings=ratings.to_matrix()))


def create_random_split(dataset: RatingDataset, seed: int = 0) -> HoldoutSplit:
    """Hold out a random `TEST_FRACTION` of each user's resources, with the save, rating and use count of each."""
    entry_sets = Ratings.from_matrix(dataset.corpus.saves), dataset.ratings, dataset.use_counts
    flat_indices = np.unique(np.concatenate([entries.flat_indices for entries in entry_sets]))
    test_positions = _sample_test_entries(flat_indices // max(dataset.corpus.item_count, 1), seed)
    return _build_split(dataset, np.delete(flat_indices, test_positions), flat_indices[test_positions], seed)


def create_chronological_split(dataset: RatingDataset, cutoff: Cutoff, seed: int = 0) -> HoldoutSplit:
    """Train on the feedback up to `cutoff`, and hold out the later feedback.

    Later saves are tested only for users with an earlier save, and later ratings for those with an earlier rating.
    """
    train_indices, test_indices = (
        Ratings.from_matrix(build_pair_matrix(dataset, pairs)).flat_indices
        for pairs in (cutoff.earlier_pairs, cutoff.later_pairs)
    )
    split = _build_split(dataset, train_indices, test_indices, seed)
    test_saves = Ratings.from_matrix(split.relevant_items)
    return replace(
        split,
        relevant_items=test_saves.select_users(np.flatnonzero(np.diff(split.corpus.saves.indptr))).to_matrix(),
        test_ratings=split.test_ratings.select_users(split.train_ratings.user_indices),
        cutoff=cutoff,
    )


def _build_split(
    dataset: RatingDataset, train_indices: IndexArray, test_indices: IndexArray, seed: int
) -> HoldoutSplit:
    """Divide `dataset` by two sets of `Ratings.flat_indices`. Feedback that is in neither is dropped."""
    corpus, saves = dataset.corpus, Ratings.from_matrix(dataset.corpus.saves)
    train_saves, train_ratings, train_counts = (
        entries[np.isin(entries.flat_indices, train_indices)]
        for entries in (saves, dataset.ratings, dataset.use_counts)
    )
    test_saves, test_ratings = (
        entries[np.isin(entries.flat_indices, test_indices)] for entries in (saves, dataset.ratings)
    )
    save_matrix = train_saves.to_matrix().astype(corpus.saves.dtype)
    save_days = None if corpus.save_days is None else sparse.csr_array(corpus.save_days.multiply(save_matrix))
    return HoldoutSplit(
        corpus=replace(corpus, saves=save_matrix, save_days=save_days, ratings=train_ratings.to_matrix()),
        train_ratings=train_ratings,
        implicit_ratings=compute_implicit_ratings(train_counts, train_ratings),
        relevant_items=test_saves.to_matrix(),
        test_ratings=test_ratings,
        seed=seed,
        resource_ids=dataset.resource_ids,
        user_ids=dataset.user_ids,
    )


def _sample_test_entries(user_indices: IndexArray, seed: int) -> IndexArray:
    """Return the positions to hold out in the sorted `user_indices`. A user with one or two entries has none."""
    shuffled_positions = np.lexsort((np.random.default_rng(seed).random(len(user_indices)), user_indices))
    rank_within_user = np.arange(len(user_indices)) - np.searchsorted(user_indices, user_indices)
    return shuffled_positions[rank_within_user < np.round(TEST_FRACTION * np.bincount(user_indices)[user_indices])]
