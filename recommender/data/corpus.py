"""Loading of the catalogue and all users' feedback as arrays."""

import sys
from dataclasses import replace
from itertools import batched, chain

import numpy as np
from django.db.models import DateField, Q, QuerySet
from django.db.models.functions import Cast, Coalesce
from scipy.sparse import csr_array

from library.arrays import find_indices
from library.degrees import to_level_vector
from library.disciplines import SLUGS
from library.embeddings.quantization import INT8_MAX, quantize_vectors
from library.embeddings.vectors import get_current_vectors, read_vectors
from library.models.resources import Resource
from recommender.data.rating_corrections import annotate_corrections
from recommender.data.terms import load_text_columns
from recommender.engine.scoring import Array, Corpus, is_positive_feedback
from recommender.models.feedback import IMPORTED_DATE, Feedback

TYPE_CODES = {name: code for code, name in enumerate(Resource.Type.values)}
ATTRIBUTE_DTYPE = np.dtype(
    [
        ("id", "i8"),
        ("levels", "i1", len(SLUGS)),
        ("type", "i2"),
        ("year", "i2"),
        ("creation_time", "f8"),
        ("language", "O"),
    ]
)
RESOURCE_CHUNK_SIZE = 5000
FEEDBACK_CHUNK_SIZE = 20_000


def load_corpus() -> tuple[Corpus, Array, Array]:
    """Return the whole library's corpus, the resource id of each column and the person id of each row."""
    catalogue, columns = load_catalogue(Resource.objects.all())
    corpus, person_ids = load_feedback(catalogue, columns["resource_ids"])
    return corpus, columns["resource_ids"], person_ids


def load_catalogue(resources: QuerySet[Resource]) -> tuple[Corpus, dict[str, Array]]:
    """Return a corpus of `resources` with no users, and the arrays of their ids and filter-only attributes."""
    attributes = _load_attributes(resources)
    resource_ids, text_columns = load_text_columns(attributes["id"])
    attributes = attributes[find_indices(attributes["id"], resource_ids)]
    language_codes, language_indices = np.unique(attributes["language"], return_inverse=True)
    columns = {
        "resource_ids": resource_ids,
        "language_codes": language_codes.astype(str),
        "language_indices": language_indices.astype(np.int16),
        "creation_times": attributes["creation_time"].copy(),
    }
    corpus = Corpus(
        saves=csr_array((0, len(resource_ids)), dtype=np.float32),
        disciplines=attributes["levels"].astype(np.float32),
        text_embeddings=_load_text_embeddings(resource_ids),
        types=attributes["type"].copy(),
        years=attributes["year"].copy(),
        **text_columns._asdict(),
    )
    embeddings = corpus.text_embeddings
    has_text_embedding = np.zeros(len(resource_ids), bool) if embeddings is None else embeddings.any(axis=1)
    return corpus, columns | {"has_text_embedding": has_text_embedding}


def load_feedback(catalogue: Corpus, resource_ids: Array) -> tuple[Corpus, Array]:
    """Return a copy of `catalogue` with a row for each user who has a save or a rating, and those users' ids."""
    unrated_feedback = Feedback.objects.filter(Q(saved=True) | Q(imported=True), rating=None, dismissed=False)
    unrated_saves = load_feedback_table(unrated_feedback)
    rated_feedback = annotate_corrections(Feedback.objects.exclude(rating=None))
    rated = load_feedback_table(rated_feedback, "effective_rating", "saved", "imported", "dismissed")
    ratings, saved, imported, dismissed = rated.T[3:]
    positive = np.vstack([unrated_saves, rated[is_positive_feedback(saved + imported > 0, ratings, dismissed > 0), :3]])
    person_ids = np.union1d(unrated_saves[:, 1], rated[:, 1]).astype(np.int64)

    def build_matrix(table: Array, values: Array) -> csr_array:
        rows, columns = find_indices(person_ids, table[:, 1]), find_indices(resource_ids, table[:, 2])
        in_catalogue = columns >= 0
        coordinates = rows[in_catalogue].astype(np.int32), columns[in_catalogue].astype(np.int32)
        return csr_array((values[in_catalogue], coordinates), (len(person_ids), len(resource_ids)), np.float32)

    saves, save_days = build_matrix(positive, np.ones(len(positive))), build_matrix(positive, positive[:, 0])
    return replace(catalogue, saves=saves, save_days=save_days, ratings=build_matrix(rated, ratings)), person_ids


def load_feedback_table(feedback: QuerySet[Feedback], *field_names: str) -> Array:
    """Return rows of (ordinal day, person id, resource id, *`field_names`)."""
    feedback_date, names = Coalesce(IMPORTED_DATE, Cast("changed", DateField())), ("person", "resource", *field_names)
    rows = feedback.values_list(feedback_date, *names).iterator(chunk_size=FEEDBACK_CHUNK_SIZE)
    cells = chain.from_iterable((day.toordinal(), *values) for day, *values in rows)
    return np.fromiter(cells, float).reshape(-1, 1 + len(names))


def _load_attributes(resources: QuerySet[Resource]) -> Array:
    """Return a record of ATTRIBUTE_DTYPE for each of `resources`, in id order."""
    rows = resources.order_by("pk").values_list("pk", "degrees", "type", "year", "created", "language")
    records = (
        (pk, to_level_vector(degrees), TYPE_CODES[type_name], year or 0, created.timestamp(), sys.intern(language))
        for pk, degrees, type_name, year, created, language in rows.iterator(chunk_size=RESOURCE_CHUNK_SIZE)
    )
    return np.fromiter(records, ATTRIBUTE_DTYPE)


def _load_text_embeddings(resource_ids: Array) -> Array | None:
    """Return the quantized text vector of each of `resource_ids` or zeros, or None if none has one."""
    embeddings = None
    for batch in batched(resource_ids.tolist(), RESOURCE_CHUNK_SIZE):
        encoded_ids, vectors = read_vectors(get_current_vectors().filter(pk__in=batch))
        if len(encoded_ids):
            if embeddings is None:
                embeddings = np.zeros((len(resource_ids), vectors.shape[1]), np.int8)
            scaled_vectors = vectors / np.abs(vectors).max(axis=1, keepdims=True)
            embeddings[find_indices(resource_ids, encoded_ids)] = quantize_vectors(scaled_vectors, INT8_MAX)
    return embeddings
