"""Subsampling of a large library, which bounds the time and memory of an evaluation."""

from collections.abc import Collection
from dataclasses import fields, replace

import numpy as np

from library.arrays import find_indices
from recommender.engine.predictors.ratings import IndexArray, Ratings
from recommender.engine.scoring import Corpus
from recommender.evaluation.cutoff import Cutoff, build_pair_matrix
from recommender.ratings.dataset import RatingDataset

MAX_RESOURCES = 10_000
MAX_INTERACTIONS = 80_000
USER_ITEM_FIELDS = ("saves", "save_days", "ratings")
"""The fields of `Corpus` that are users × resources. The others, except `term_ngrams`, have one row per resource."""


def subsample_dataset(
    dataset: RatingDataset, seed: int, priority_user_ids: Collection[int] = (), cutoff: Cutoff | None = None
) -> RatingDataset:
    """Keep the `MAX_RESOURCES` most used resources, and random users up to `MAX_INTERACTIONS` interactions.

    `priority_user_ids` are selected first. A `dataset` within both limits is returned itself. Use after `cutoff` does
    not count towards selecting a resource, because being in the sample would then disclose that later use.
    """
    interactions = (dataset.corpus.saves + dataset.ratings.to_matrix() + dataset.use_counts.to_matrix()).sign()
    user_count, resource_count = interactions.shape
    if interactions.nnz <= MAX_INTERACTIONS and resource_count <= MAX_RESOURCES:
        return dataset
    known_interactions = build_pair_matrix(dataset, cutoff.earlier_pairs) if cutoff else interactions
    columns = np.sort(np.argsort(-known_interactions.sum(axis=0), kind="stable")[:MAX_RESOURCES])
    sort_keys = np.random.default_rng(seed).random(user_count) - np.isin(dataset.user_ids, list(priority_user_ids))
    order = np.argsort(sort_keys)
    rows = np.sort(order[np.cumsum(interactions[:, columns].sum(axis=1)[order]) <= MAX_INTERACTIONS])
    entry_indices, ratings = _slice_ratings(dataset.ratings, rows, columns)
    return RatingDataset(
        corpus=_slice_corpus(dataset.corpus, rows, columns),
        resource_ids=dataset.resource_ids[columns],
        user_ids=dataset.user_ids[rows],
        ratings=ratings,
        feedback_ids=dataset.feedback_ids[entry_indices],
        use_counts=_slice_ratings(dataset.use_counts, rows, columns)[1],
    )


def _slice_corpus(corpus: Corpus, rows: IndexArray, columns: IndexArray) -> Corpus:
    sliced_arrays = {
        field.name: array[rows][:, columns] if field.name in USER_ITEM_FIELDS else array[columns]
        for field in fields(corpus)
        if (array := getattr(corpus, field.name)) is not None and field.name != "term_ngrams"
    }
    return replace(corpus, **sliced_arrays)


def _slice_ratings(ratings: Ratings, rows: IndexArray, columns: IndexArray) -> tuple[IndexArray, Ratings]:
    """Return the indices of the entries within `rows` × `columns`, and those entries reindexed to that submatrix."""
    reindexed = replace(
        ratings,
        user_indices=find_indices(rows, ratings.user_indices),
        resource_indices=find_indices(columns, ratings.resource_indices),
        shape=(len(rows), len(columns)),
    )
    entry_indices = np.flatnonzero((reindexed.user_indices >= 0) & (reindexed.resource_indices >= 0))
    return entry_indices, reindexed[entry_indices]
