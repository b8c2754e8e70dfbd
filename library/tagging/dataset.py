"""Selects the tagger's training examples and the resources to tag, and loads their tokens and vectors."""

from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from library.arrays import Ids, Matrix
from library.batch_reads import iterate_rows
from library.degrees import LIBRARIAN, SUGGESTION, to_level_vector
from library.disciplines import SLUG_INDEX, SLUGS
from library.embeddings.vectors import get_current_vectors, read_vectors
from library.models.resources import Resource
from library.tokens.store import load_tokens
from library.tokens.table import TokenTable

type Fingerprints = NDArray[np.int64]
"""Rows of (resource id, fingerprint), sorted by id."""
type States = NDArray[Any]
"""A record of STATE_DTYPE for each resource, sorted by id."""

STATE_DTYPE = np.dtype(
    [("id", "i8"), ("fingerprint", "i8"), ("label", "i1"), ("is_confirmed", "?"), ("is_tagged", "?")]
)
UNLABELLED = -1
"""The label of a resource that has no non-zero LIBRARIAN or RULE degree. Any other is an index into SLUGS."""
MAX_EXAMPLES = 20_000
HASH_MULTIPLIER = 2_654_435_761


class RecordBatch(NamedTuple):
    ids: Ids
    tokens: TokenTable
    vectors: Matrix
    levels: NDArray[np.int64]
    """The LIBRARIAN and RULE levels. Suggestions are excluded."""


def compute_fingerprint(resource_id: int, changed_at: datetime, text_digest: int | None) -> int:
    """Return a hash that changes whenever the resource or its text vector does."""
    return hash((resource_id, round(changed_at.timestamp() * 1e6), -1 if text_digest is None else text_digest))


def load_text_digests(ascending_ids: Ids) -> dict[int, int]:
    """Return the digest of the encoded text of each of `ascending_ids` that has a vector."""
    vectors = get_current_vectors()
    return dict(iterate_rows(vectors.values_list("pk", "digest"), ascending_ids)) if vectors.exists() else {}


def load_states(ascending_ids: Ids) -> States:
    """Return the state of each of `ascending_ids` that exists, as not yet tagged."""
    text_digests = load_text_digests(ascending_ids)

    def build_state(pk: int, changed_at: datetime, stored_degrees: list[Any]) -> tuple[int, int, int, bool, bool]:
        slug, source = next(((slug, source) for slug, level, source in stored_degrees if level), ("", SUGGESTION))
        label = UNLABELLED if source == SUGGESTION else SLUG_INDEX[slug]
        return pk, compute_fingerprint(pk, changed_at, text_digests.get(pk)), label, source == LIBRARIAN, False

    rows = iterate_rows(Resource.objects.values_list("pk", "changed", "degrees"), ascending_ids)
    return np.fromiter((build_state(*row) for row in rows), STATE_DTYPE)


def select_examples(states: States) -> Fingerprints:
    """Return at most MAX_EXAMPLES labelled resources, round-robin, so that only the largest disciplines are truncated.

    Within a discipline, librarians' labels come first, then a stable pseudo-random order.
    """
    labelled = np.flatnonzero(states["label"] != UNLABELLED)
    labels, hashes = states["label"][labelled].astype(np.int64), states["id"][labelled] * HASH_MULTIPLIER % 2**32
    order = np.argsort((2 * labels + ~states["is_confirmed"][labelled]) << 32 | hashes)
    ranks = np.arange(len(order)) - labels[order].searchsorted(labels[order])
    # Separate statements, as mypy's overload resolution is exponential in the depth of nested indexing.
    selected = np.argsort(ranks, kind="stable")[:MAX_EXAMPLES]
    rows = np.sort(labelled[order].take(selected))
    examples = states[rows]
    return np.column_stack([examples["id"], examples["fingerprint"]])


def load_records(ascending_ids: Ids, vector_dimension: int) -> RecordBatch:
    """Load those of `ascending_ids` that still exist. A resource without a text vector gets a zero row."""
    ids, tokens = load_tokens(ascending_ids)
    levels, vectors = np.zeros((len(ids), len(SLUGS)), np.int64), np.zeros((len(ids), vector_dimension), np.float32)
    for pk, stored_degrees in iterate_rows(Resource.objects.values_list("pk", "degrees"), ids):
        levels[ids.searchsorted(pk)] = to_level_vector(degree for degree in stored_degrees if degree[2] != SUGGESTION)
    encoded_ids, stored_vectors = read_vectors(get_current_vectors().filter(pk__in=ids.tolist()))
    if vector_dimension and len(encoded_ids):
        vectors[ids.searchsorted(encoded_ids)] = stored_vectors
    return RecordBatch(ids, tokens, vectors, levels)
