"""The cache of participants' embeddings, stored as `Portrait` rows."""

from collections.abc import Collection
from itertools import batched

import numpy as np
from django.db import transaction
from django.db.models.functions import Length

from recommender.collaborators.participants import filter_participant_ids, get_participants
from recommender.engine.scoring import DISCIPLINE_COUNT, Array
from recommender.models.collaborators import Portrait
from recommender.ranking.model import load_trained_model
from recommender.ranking.user_embeddings import compute_user_embeddings

WRITE_BATCH_SIZE = 250
MAX_INLINE_REFRESH_COUNT = 250


def load_embeddings(user_ids: list[int], changed_user_id: int) -> tuple[Array, bool]:
    """Return one embedding for each of `user_ids`, and whether stale ones remain that need a full refresh.

    The embedding of `changed_user_id` is recomputed, and so are the stale ones if there are at most
    MAX_INLINE_REFRESH_COUNT. If there are more, they are used as stored, and a missing one is all zeros.
    """
    # Release 0.1.0 stored longer embeddings, which identify single resources and so must never be compared.
    portraits = Portrait.objects.alias(size=Length("embedding")).filter(size=DISCIPLINE_COUNT)
    rows, model_version = list(portraits.values_list("person", "embedding", "model_version")), _get_model_version()
    embeddings = {user_id: np.frombuffer(data, np.uint8) for user_id, data, _ in rows}
    current_ids = {user_id for user_id, _, version in rows if model_version and version == model_version}
    stale_ids = [user_id for user_id in user_ids if user_id != changed_user_id and user_id not in current_ids]
    needs_full_refresh = len(stale_ids) > MAX_INLINE_REFRESH_COUNT
    refreshed_ids = [changed_user_id] if needs_full_refresh else [changed_user_id, *stale_ids]
    embeddings |= zip(refreshed_ids, refresh_embeddings(refreshed_ids), strict=True)
    missing_embedding = np.zeros(DISCIPLINE_COUNT, np.uint8)
    return np.array([embeddings.get(user_id, missing_embedding) for user_id in user_ids]), needs_full_refresh


def is_embedding_matched(user_id: int) -> bool:
    """Return whether the suggestions of `user_id` were computed from the embedding that they have now."""
    portraits = Portrait.objects.filter(person=user_id, is_matched=True, model_version=_get_model_version())
    stored_embedding = portraits.values_list("embedding", flat=True).first()
    return stored_embedding is not None and bytes(stored_embedding) == compute_user_embeddings([user_id]).tobytes()


def is_everyone_matched() -> bool:
    """Return whether every participant was matched under the current model, which any import of feedback outdates."""
    model_version = _get_model_version()
    matched_ids = Portrait.objects.filter(is_matched=True, model_version=model_version).values("person")
    return bool(model_version) and not get_participants().exclude(pk__in=matched_ids).exists()


def mark_as_matched(user_ids: Collection[int]) -> None:
    Portrait.objects.filter(person__in=user_ids).update(is_matched=True)


def refresh_embeddings(user_ids: list[int]) -> Array:
    """Compute and return the embeddings of `user_ids`, and store those of the users who still take part."""
    model_version, embeddings = _get_model_version(), compute_user_embeddings(user_ids)
    for batch in batched(zip(user_ids, embeddings, strict=True), WRITE_BATCH_SIZE, strict=False):
        with transaction.atomic():
            participant_ids = filter_participant_ids([user_id for user_id, _ in batch])
            rows = [
                Portrait(person_id=user_id, embedding=values.tobytes(), model_version=model_version)
                for user_id, values in batch
                if user_id in participant_ids
            ]
            Portrait.objects.bulk_create(
                rows,
                update_conflicts=True,
                unique_fields=["person"],
                update_fields=["embedding", "model_version", "is_matched"],
            )
    return embeddings


def _get_model_version() -> float:
    """Return the training start time of the ranking model, or 0 if none is trained."""
    model = load_trained_model()
    return model.training_start_time if model else 0.0
