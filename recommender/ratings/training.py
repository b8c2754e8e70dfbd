"""Noise correction and training of the predictor. Both start from the raw ratings, so corrections never compound."""

import json
import time
from collections.abc import Sequence
from datetime import timedelta
from itertools import batched
from typing import TYPE_CHECKING
from zlib import crc32

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet

from jobs.queue import ProgressCallback, ignore_progress
from jobs.storage.artifacts import Artifact
from library.changes.log import create_mark, find_changed_ids
from recommender.data.rating_corrections import CORRECTION_APPLIES
from recommender.models.feedback import Feedback
from recommender.models.ratings import Correction

if TYPE_CHECKING:
    from recommender.engine.predictors.noise import NoiseCorrection
    from recommender.ratings.dataset import RatingDataset

RATING_MODEL = Artifact("ratings", schema_version=4, rebuild_task="recommender.correct_ratings")
WRITE_BATCH_SIZE = 500
MAX_CHANGED_RESOURCE_FRACTION = 0.05
STORED_DECIMALS = 3
TOTAL_AGGREGATES = {
    "rating_count": Count("pk"),
    "rater_count": Count("person", distinct=True),
    "corrected_count": Count("pk", filter=CORRECTION_APPLIES),
    "confirmed_count": Count("pk", filter=Q(confirmed=True)),
}


def get_training_feedback() -> QuerySet[Feedback]:
    """Return the rows that `settings.PREDICTOR` trains on: ratings, and imported use unless it is the default."""
    is_rated = Q(rating__isnull=False)
    return Feedback.objects.filter(is_rated if settings.PREDICTOR == "default" else is_rated | Q(imported=True))


def compute_fingerprint() -> int:
    """Return a checksum of the training inputs: the feedback and the settings."""
    feedback_state = get_training_feedback().aggregate(rows=Count("pk"), latest=Max("changed"))
    inputs = [feedback_state, settings.PREDICTOR, settings.NOISE]
    return crc32(json.dumps(inputs, default=str).encode())


def is_model_stale(min_age: timedelta = timedelta()) -> bool:
    """Return whether a trainable model is missing, or the model is at least `min_age` old and its inputs changed."""
    arrays = RATING_MODEL.load()
    if arrays is None:
        return get_training_feedback().exists()
    age_seconds = time.time() - arrays["training_time"][0]
    limit = int(MAX_CHANGED_RESOURCE_FRACTION * len(arrays["resource_ids"]))
    return age_seconds >= min_age.total_seconds() and (
        arrays["fingerprint"][0] != compute_fingerprint()
        or find_changed_ids(arrays["catalogue_mark"].item(), include_vectors=True, limit=limit) is None
    )


def get_rating_totals() -> dict[str, int]:
    """Return the counts shown to librarians. They date from the last training, so they cannot reveal one rating."""
    arrays = RATING_MODEL.load()
    return dict(zip(TOTAL_AGGREGATES, arrays["totals"].tolist(), strict=True)) if arrays else _count_ratings()


def _count_ratings() -> dict[str, int]:
    return Feedback.objects.filter(rating__isnull=False).aggregate(**TOTAL_AGGREGATES)


def train_model(progress: ProgressCallback = ignore_progress) -> None:
    """Replace the stored corrections and the stored predictor. With no training feedback, delete both."""
    if not get_training_feedback().exists():
        Correction.objects.all().delete()
        RATING_MODEL.delete()
        return

    import numpy as np

    from recommender.engine.predictors.ratings import compute_implicit_ratings
    from recommender.engine.predictors.registry import PREDICTORS, CorrectedRatings
    from recommender.ratings.dataset import load_rating_dataset

    fingerprint, mark, dataset = compute_fingerprint(), create_mark(), load_rating_dataset()
    corrected = CorrectedRatings(dataset.corpus, dataset.ratings, settings.NOISE, progress)
    implicit_ratings = compute_implicit_ratings(dataset.use_counts, dataset.ratings)
    predictor = corrected.fit_predictor(settings.PREDICTOR, implicit_ratings)
    _replace_corrections(corrected.correction, dataset)
    metadata = {
        "predictor_index": np.array([list(PREDICTORS).index(settings.PREDICTOR)]),
        "training_time": np.array([time.time()]),
        "fingerprint": np.array([fingerprint]),
        "catalogue_mark": np.array(mark),
        "totals": np.array(list(_count_ratings().values())),
        "resource_ids": dataset.resource_ids,
        "user_ids": dataset.user_ids,
    }
    RATING_MODEL.save(predictor.to_arrays() | metadata)


def _replace_corrections(correction: NoiseCorrection, dataset: RatingDataset) -> None:
    """Store a `Correction` for each rating that `correction` changes, and delete all other `Correction` rows."""
    is_changed = correction.values != dataset.ratings.values
    columns = dataset.feedback_ids, dataset.ratings.values, correction.values, correction.degrees
    rows = [
        Correction(pk=pk, given=round(raw), value=round(value, STORED_DECIMALS), doubt=round(degree, STORED_DECIMALS))
        for pk, raw, value, degree in zip(*(column[is_changed].tolist() for column in columns), strict=True)
    ]
    for batch in batched(rows, WRITE_BATCH_SIZE):
        _upsert_corrections(batch)
    obsolete_ids = set(Correction.objects.values_list("pk", flat=True)) - {row.pk for row in rows}
    for id_batch in batched(obsolete_ids, WRITE_BATCH_SIZE):
        Correction.objects.filter(pk__in=id_batch).delete()


@transaction.atomic
def _upsert_corrections(corrections: Sequence[Correction]) -> None:
    # A user may have erased their history during training, so lock the feedback rows that still exist.
    feedback = Feedback.objects.select_for_update().filter(pk__in=[correction.pk for correction in corrections])
    existing_ids = set(feedback.values_list("pk", flat=True))
    Correction.objects.bulk_create(
        [correction for correction in corrections if correction.pk in existing_ids],
        update_conflicts=True,
        unique_fields=["feedback"],
        update_fields=["given", "value", "doubt"],
    )
