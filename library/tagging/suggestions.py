"""Writes suggested degrees to unlabelled resources, and suggests levels for the cataloguing form."""

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from jobs.queue import ProgressCallback, ignore_progress
from jobs.storage.artifacts import Artifact
from library.arrays import Matrix
from library.batch_reads import load_ids
from library.batch_writes import tune_for_bulk_writes, update_resources
from library.changes.log import create_mark, find_changed_ids
from library.degrees import LIBRARIAN, SUGGESTION, get_levels_by_source
from library.disciplines import SLUG_INDEX
from library.embeddings.text_model import encode_texts
from library.embeddings.texts import build_text
from library.garbage_collection import defer_collections
from library.models.resources import Resource
from library.tagging.dataset import (
    UNLABELLED,
    Fingerprints,
    States,
    compute_fingerprint,
    load_records,
    load_states,
    load_text_digests,
    select_examples,
)
from library.tagging.tagger import Tagger, select_levels
from library.tagging.training import load_or_train_tagger, load_tagger
from library.tokens.table import RecordText, tokenize_records

CHECKPOINT_ARTIFACT = Artifact("tagged", schema_version=3, rebuild_task="library.index_catalogue")
"""The state of every resource at a mark, the examples among them, and the training time of the tagger that was used."""

BATCH_SIZE = 500
UPDATED_FIELDS = ("degrees", "discipline", "certainty", "changed")


@defer_collections()
@tune_for_bulk_writes()
def update_suggestions(progress: ProgressCallback = ignore_progress, tolerance: float = 0) -> None:
    """Tag the unlabelled resources that are new or changed, or all of them if the tagger has been retrained.

    The tagger is retrained if more than the fraction `tolerance` of its examples have changed.
    """
    mark, checkpoint = create_mark(), CHECKPOINT_ARTIFACT.load()
    if checkpoint and checkpoint["text_model"] != settings.TEXT_MODEL:
        checkpoint = None
    changed_ids = find_changed_ids(int(checkpoint["mark"]) if checkpoint else None, include_vectors=True)
    if checkpoint and changed_ids == []:
        states, examples = checkpoint["states"], checkpoint["examples"]
    else:
        states = _update_states(checkpoint["states"] if checkpoint else None, changed_ids)
        examples = select_examples(states)
    if not len(states):
        return
    tagger, training_time = load_or_train_tagger(examples, tolerance)
    is_retrained = not checkpoint or checkpoint["training_time"] != training_time
    if changed_ids == [] and not is_retrained:
        return
    states = states.copy()
    pending_indices = np.flatnonzero((states["label"] == UNLABELLED) & (is_retrained | ~states["is_tagged"]))
    for start in range(0, len(pending_indices), BATCH_SIZE):
        progress(start, len(pending_indices))
        batch = pending_indices[start : start + BATCH_SIZE]
        fingerprints = np.column_stack([states["id"][batch], states["fingerprint"][batch]])
        states["fingerprint"][batch], states["is_tagged"][batch] = _tag_batch(tagger, fingerprints), True
    metadata = {"mark": mark, "training_time": training_time, "text_model": settings.TEXT_MODEL}
    CHECKPOINT_ARTIFACT.save(
        {"states": states, "examples": examples} | {name: np.array(value) for name, value in metadata.items()}
    )


def suggest_levels(resource: Resource) -> dict[str, int]:
    """Return levels by slug for `resource`, which may be unsaved, most probable first, or {} without evidence."""
    tagger = load_tagger()
    record_text = RecordText(*(getattr(resource, name) for name in RecordText._fields))
    text = build_text(record_text.title, record_text.subjects, record_text.abstract)
    vectors = encode_texts([text], resource.language) if text and tagger.vector_dimension else None
    if vectors is None:
        vectors = np.zeros((1, tagger.vector_dimension), np.float32)
    return select_levels(tagger.predict_probabilities(tokenize_records([record_text]), vectors)[0])


def _update_states(states: States | None, changed_ids: list[int] | None) -> States:
    """Return `states` with those of `changed_ids` reloaded, or all of them if either is None."""
    if states is None or changed_ids is None:
        return load_states(load_ids(Resource.objects.all()))
    is_changed, new_states = np.isin(states["id"], changed_ids), load_states(np.array(changed_ids, np.int64))
    # The tagger's own writes are logged too. Their fingerprints are already stored.
    new_states["is_tagged"] = np.isin(
        new_states["fingerprint"], states["fingerprint"][is_changed & states["is_tagged"]]
    )
    kept_states = states[~is_changed]
    return np.insert(kept_states, kept_states["id"].searchsorted(new_states["id"]), new_states)


def _tag_batch(tagger: Tagger, batch: Fingerprints) -> list[int]:
    """Write suggestions for `batch`, skipping resources that changed concurrently. Return the updated fingerprints."""
    fingerprints = dict(batch.tolist())
    records = load_records(batch[:, 0], tagger.vector_dimension)
    predictions = tagger.predict_probabilities(records.tokens, records.vectors)
    probabilities, text_digests = (
        dict(zip(records.ids.tolist(), predictions, strict=True)),
        load_text_digests(records.ids),
    )

    def compute_current_fingerprint(resource: Resource) -> int:
        return compute_fingerprint(resource.pk, resource.changed, text_digests.get(resource.pk))

    with transaction.atomic():
        locked_resources = Resource.objects.filter(pk__in=probabilities).order_by("pk").select_for_update(no_key=True)
        unchanged_resources = [
            resource
            for resource in locked_resources.only(*UPDATED_FIELDS)
            if compute_current_fingerprint(resource) == fingerprints[resource.pk]
        ]
        for resource in unchanged_resources:
            _apply_suggestions(resource, probabilities[resource.pk])
            fingerprints[resource.pk] = compute_current_fingerprint(resource)
        update_resources(unchanged_resources, UPDATED_FIELDS)
    return list(fingerprints.values())


def _apply_suggestions(resource: Resource, probabilities: Matrix) -> None:
    """Set the suggested degrees and the certainty of `resource`, excluding disciplines that a librarian has set."""
    old_degrees = resource.degrees
    probabilities = probabilities.copy()
    probabilities[[SLUG_INDEX[slug] for slug in get_levels_by_source(resource.degrees, LIBRARIAN)]] = 0
    resource.set_degrees(select_levels(probabilities), SUGGESTION)
    resource.certainty = round(float(probabilities.max()), 4)
    if resource.degrees != old_degrees:
        resource.changed = timezone.now()
