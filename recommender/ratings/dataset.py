"""The library's ratings and use counts as arrays, indexed like the ranking's corpus."""

from dataclasses import dataclass, replace

import numpy as np
from django.db.models import QuerySet

from library.arrays import find_indices
from recommender.data.corpus import load_corpus
from recommender.data.rating_corrections import IS_DELIBERATE
from recommender.engine.predictors.ratings import IndexArray, Ratings
from recommender.engine.scoring import Corpus
from recommender.models.feedback import Feedback

QUERY_CHUNK_SIZE = 20_000


@dataclass(frozen=True)
class RatingDataset:
    corpus: Corpus
    resource_ids: IndexArray
    user_ids: IndexArray
    ratings: Ratings
    """Uncorrected."""
    feedback_ids: IndexArray
    """The primary key of the `Feedback` row of each entry in `ratings`."""
    use_counts: Ratings


def load_rating_dataset() -> RatingDataset:
    corpus, resource_ids, user_ids = load_corpus()
    rated_feedback = Feedback.objects.filter(rating__isnull=False)
    feedback_ids, ratings = read_feedback_values(rated_feedback, "rating", user_ids, resource_ids)
    _, use_counts = read_feedback_values(Feedback.objects.filter(imported=True), "count", user_ids, resource_ids)
    corpus = replace(corpus, ratings=ratings.to_matrix())
    return RatingDataset(corpus, resource_ids, user_ids, ratings, feedback_ids, use_counts)


def read_feedback_values(
    feedback: QuerySet[Feedback], field_name: str, user_ids: IndexArray, resource_ids: IndexArray
) -> tuple[IndexArray, Ratings]:
    """Return the primary keys and the `field_name` values of `feedback` within `user_ids` × `resource_ids`.

    Both id arrays must be in ascending order.
    """
    columns = "pk", "person_id", "resource_id", field_name, "is_deliberate"
    rows = feedback.annotate(is_deliberate=IS_DELIBERATE).values_list(*columns).iterator(chunk_size=QUERY_CHUNK_SIZE)
    table = np.fromiter(rows, np.dtype((float, len(columns))))
    feedback_ids, row_user_ids, row_resource_ids, values, confirmed = table.T
    entries = Ratings.from_coordinates(
        find_indices(user_ids, row_user_ids),
        find_indices(resource_ids, row_resource_ids),
        values,
        confirmed,
        shape=(len(user_ids), len(resource_ids)),
    )
    is_in_range = (entries.user_indices >= 0) & (entries.resource_indices >= 0)
    return feedback_ids[is_in_range].astype(int), entries[is_in_range]
