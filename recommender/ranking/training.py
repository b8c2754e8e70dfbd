"""Training of the ranking model."""

import time

import numpy as np
from django.conf import settings

from jobs.queue import ProgressCallback, ignore_progress
from jobs.storage.artifacts import Artifact
from library.changes.log import create_mark
from library.models.resources import Resource
from recommender.data.corpus import load_catalogue, load_feedback
from recommender.data.editions import update_editions
from recommender.data.topic_embeddings import encode_pending_topics
from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.scoring import Array, Arrays
from recommender.models.feedback import Feedback
from recommender.models.publications import Publication
from recommender.ranking.model import RANKING_ARTIFACT

HOLDOUT_ARTIFACT = Artifact("held-out", RANKING_ARTIFACT.schema_version, RANKING_ARTIFACT.rebuild_task)
"""Written with the ranking model and rebuilt only with it, so the two share a schema version."""
STEP_COUNT = 4


def train_model(progress: ProgressCallback = ignore_progress) -> None:
    """Train and store the ranking model. Interests are not reclustered: see `recommender.retraining`."""
    start_time, mark, feedback_count = time.time(), create_mark(), Feedback.objects.count()
    progress(0, STEP_COUNT)
    catalogue, columns = load_catalogue(Resource.objects.all())
    progress(1, STEP_COUNT)
    corpus, person_ids = load_feedback(catalogue, columns["resource_ids"])
    progress(2, STEP_COUNT)
    scorer = HybridScorer().fit(corpus)
    progress(3, STEP_COUNT)
    metadata = {
        "person_ids": person_ids,
        "text_model": np.array(settings.TEXT_MODEL if scorer.content.uses_text_model else ""),
        "catalogue_mark": np.array(mark),
        "updated_count": np.array(0),
        "feedback_count": np.array(feedback_count),
        "start_time": np.array(start_time),
        "end_time": np.array(time.time()),
    }
    # This precedes the model, which could otherwise recommend a new edition to its author.
    update_editions(Publication.objects.values_list("pk", flat=True))
    RANKING_ARTIFACT.save(scorer.to_arrays() | columns | metadata)
    _save_holdout_predictions(scorer.holdout_predictions, columns["resource_ids"], person_ids)
    encode_pending_topics()
    progress(STEP_COUNT, STEP_COUNT)


def _save_holdout_predictions(predictions: Arrays, resource_ids: Array, person_ids: Array) -> None:
    """Store `predictions` by database id. The group strategy selector trains on them without fitting a ranking."""
    if not predictions:
        HOLDOUT_ARTIFACT.delete()
        return
    padded_resource_ids = np.r_[resource_ids, -1]  # Maps the padding index -1 to the id -1.
    HOLDOUT_ARTIFACT.save(
        {
            "user_ids": person_ids[predictions["users"]],
            "item_ids": padded_resource_ids[predictions["items"]],
            "probabilities": predictions["probabilities"],
            "relevant_user_ids": person_ids[predictions["relevant_users"]],
            "relevant_item_ids": resource_ids[predictions["relevant_items"]],
        }
    )
