"""Computes and stores each resource's text vector, as a float16 `TextVector` row."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from numpy.typing import NDArray

from jobs.queue import ProgressCallback, ignore_progress
from jobs.storage.artifacts import Artifact
from library.arrays import Matrix
from library.batch_reads import iterate_rows, load_ids
from library.changes.checkpoints import consume_changes
from library.changes.log import create_mark, log_vector_changes
from library.embeddings import backlog
from library.embeddings.text_model import load_encoder, prepare_model
from library.embeddings.texts import build_text, compute_digest
from library.models.resources import Resource
from library.models.vectors import PendingVector, TextModel, TextVector

CHECKPOINT_ARTIFACT = Artifact("vector-queue", schema_version=1, rebuild_task="library.index_catalogue")
BATCH_SIZE = 200
MAX_URGENT_COUNT = 2000
"""A change of at most this many resources is encoded before any backlog."""
STORAGE_DTYPE = "<f2"
TEXT_FIELDS = ("title", "subjects", "abstract")


def get_current_vectors() -> QuerySet[TextVector]:
    """Return the vectors that the configured text model produced."""
    return TextVector.objects.filter(model__name=settings.TEXT_MODEL)


def count_missing_vectors() -> int:
    """Return the number of resources that have no vector from the configured text model."""
    return Resource.objects.count() - get_current_vectors().count()


def get_outdated_resources() -> QuerySet[Resource]:
    """Return the resources that have no vector, or have changed since it was computed."""
    return Resource.objects.exclude(
        Exists(get_current_vectors().filter(pk=OuterRef("pk"), checked=OuterRef("changed")))
    )


def queue_outdated_resources(*, check_all: bool = False) -> None:
    """Queue the outdated resources among those that changed since the last call, or with `check_all` among all."""
    if not settings.TEXT_MODEL:
        return
    rows = get_outdated_resources().values_list("pk", "year")
    with consume_changes(CHECKPOINT_ARTIFACT, settings.TEXT_MODEL) as changed_ids:
        ids = load_ids(Resource.objects.all()) if changed_ids is None or check_all else changed_ids
        backlog.add_resources(iterate_rows(rows, ids), is_urgent=len(ids) <= MAX_URGENT_COUNT)
    if has_backlog():
        backlog.prioritize_used_resources()


def has_backlog() -> bool:
    """Return whether more than MAX_URGENT_COUNT resources await their vectors."""
    return bool(settings.TEXT_MODEL) and PendingVector.objects.all()[MAX_URGENT_COUNT:].exists()


def update_vectors(progress: ProgressCallback = ignore_progress) -> None:
    """Compute every missing and outdated vector."""
    queue_outdated_resources(check_all=True)
    encode_queued_resources(progress)


def encode_queued_resources(progress: ProgressCallback = ignore_progress, time_limit: float | None = None) -> bool:
    """Encode queued resources on every core. Return False if some remain after `time_limit` seconds.

    Several processes can run this at once. Without `time_limit`, it finishes the batches of the others too.
    """
    if not settings.TEXT_MODEL or not PendingVector.objects.exists() or not prepare_model():
        return True
    model, resource_count = TextModel.objects.get(name=settings.TEXT_MODEL), Resource.objects.count()
    deadline = time.monotonic() + (np.inf if time_limit is None else time_limit)
    with ThreadPoolExecutor(os.process_cpu_count()) as executor:
        while True:
            claim = backlog.claim_batch(BATCH_SIZE)
            if not claim.resource_ids and time_limit is None:
                claim = backlog.claim_batch(BATCH_SIZE, include_leased=True)
            if not claim.resource_ids:
                return True
            progress(max(resource_count - PendingVector.objects.count(), 0), resource_count)
            try:
                _update_batch(claim.resource_ids, model, executor)
            except BaseException:
                backlog.release_claim(claim)
                raise
            backlog.complete_claim(claim)
            create_mark()  # Dates the batch's log entries, from which the remaining time is estimated.
            if time.monotonic() > deadline:
                return not PendingVector.objects.exists()


def read_vectors(vectors: QuerySet[TextVector]) -> tuple[NDArray[np.int64], Matrix]:
    """Return the resource ids and the matrix of `vectors`, skipping the empty ones."""
    resource_ids, buffer = [], bytearray()
    for pk, vector_bytes in vectors.values_list("pk", "values").iterator():
        if vector_bytes:
            resource_ids.append(pk)
            buffer += vector_bytes
    matrix = np.frombuffer(buffer, STORAGE_DTYPE).astype(np.float32)
    return np.array(resource_ids, dtype=np.int64), matrix.reshape(len(resource_ids), -1 if resource_ids else 0)


def _update_batch(resource_ids: Sequence[int], model: TextModel, executor: Executor) -> None:
    """Upsert the vectors of `resource_ids`, encoding only the texts whose digest has changed."""
    stored_vectors, encoder = get_current_vectors().in_bulk(resource_ids), load_encoder(model.name)
    resources = Resource.objects.filter(pk__in=resource_ids)

    def compute_vector(row: tuple[Any, ...]) -> TextVector:
        pk, changed_at, language, *text_fields = row
        text = build_text(*text_fields)
        if not encoder.coverage.can_read(text, language):
            text = ""
        digest = compute_digest(text)
        if pk in stored_vectors and stored_vectors[pk].digest == digest:
            vector_bytes = stored_vectors[pk].values
        else:
            vector_bytes = _serialize_vector(encoder.encode([text], language=language))
        return TextVector(resource_id=pk, model=model, digest=digest, checked=changed_at, values=vector_bytes)

    # onnxruntime releases the GIL.
    vectors = list(executor.map(compute_vector, resources.values_list("pk", "changed", "language", *TEXT_FIELDS)))
    stored_digests = {pk: vector.digest for pk, vector in stored_vectors.items()}
    with transaction.atomic():
        # A merge may have deleted a resource during encoding.
        existing_ids = set(resources.values_list("pk", flat=True))
        TextVector.objects.bulk_create(
            [vector for vector in vectors if vector.pk in existing_ids],
            update_conflicts=True,
            unique_fields=["resource"],
            update_fields=["model", "digest", "checked", "values"],
        )
        log_vector_changes(vector.pk for vector in vectors if vector.digest != stored_digests.get(vector.pk))


def _serialize_vector(vector: Matrix) -> bytes:
    """Return `vector` as STORAGE_DTYPE bytes, or no bytes for a zero vector."""
    return vector.astype(STORAGE_DTYPE).tobytes() if vector.any() else b""
