"""Trains the library's tagger when its examples change, and stores it as an artifact."""

import hashlib
import time
from functools import lru_cache

import numpy as np
from django.conf import settings

from jobs.storage.artifacts import Arrays, Artifact
from library.arrays import Ids, Matrix
from library.embeddings.text_model import encode_texts, get_model_error, prepare_model
from library.embeddings.vectors import get_current_vectors
from library.tagging.dataset import Fingerprints, load_records
from library.tagging.seeds import ENCODED_LANGUAGE, ENCODED_TOPICS, SEED_TOPICS
from library.tagging.tagger import Tagger

TAGGER_ARTIFACT = Artifact("tagger", schema_version=3, rebuild_task="library.index_catalogue")
ALGORITHM_VERSION = 4
"""Increment it to force retraining after a change to the features or the training procedure."""


def load_tagger() -> Tagger:
    """Return the stored tagger or, if it is missing or outdated, one trained on the seed topics alone."""
    arrays = _load_current_arrays()
    return Tagger.from_arrays(arrays) if arrays else _train_tagger(np.zeros(0, np.int64))


def load_or_train_tagger(examples: Fingerprints, tolerance: float) -> tuple[Tagger, float]:
    """Return the tagger and its training time. Retrain it if the drift of `examples` exceeds `tolerance`."""
    arrays = _load_current_arrays()
    if arrays and _compute_drift(arrays["examples"], examples) <= tolerance:
        return Tagger.from_arrays(arrays), float(arrays["training_time"])
    if get_current_vectors().exists():
        prepare_model()
    tagger, training_time = _train_tagger(examples[:, 0]), time.time()
    metadata = {
        "examples": examples,
        "config_digest": np.array(_compute_config_digest()),
        "training_time": np.array(training_time),
    }
    TAGGER_ARTIFACT.save(tagger.to_arrays() | metadata)
    return tagger, training_time


def _load_current_arrays() -> Arrays | None:
    arrays = TAGGER_ARTIFACT.load()
    return arrays if arrays and arrays["config_digest"] == _compute_config_digest() else None


def _train_tagger(example_ids: Ids) -> Tagger:
    has_text_model = encode_texts([]) is not None
    topic_vectors = _encode_topics(settings.TEXT_MODEL) if has_text_model else np.zeros((len(ENCODED_TOPICS), 0), "f4")
    records = load_records(example_ids, topic_vectors.shape[1])
    return Tagger.fit(topic_vectors, records.tokens, records.vectors, records.levels)


@lru_cache(maxsize=1)
def _encode_topics(model_name: str) -> Matrix:
    """Return the text vectors of ENCODED_TOPICS. `model_name` is only the cache key."""
    return np.asarray(encode_texts([topic.text for topic in ENCODED_TOPICS], ENCODED_LANGUAGE))


def _compute_drift(old_examples: Fingerprints, new_examples: Fingerprints) -> float:
    """Return the fraction of fingerprints that occur in only one of the two sets."""
    changed_count = len(np.setxor1d(old_examples[:, 1], new_examples[:, 1]))
    return changed_count / max(len(old_examples) + len(new_examples), 1)


def _compute_config_digest() -> str:
    """Return a hash of everything except the examples that a trained tagger depends on."""
    model_name = settings.TEXT_MODEL if get_current_vectors().exists() and not get_model_error() else ""
    return hashlib.sha256(f"{ALGORITHM_VERSION} {model_name} {SEED_TOPICS}".encode()).hexdigest()
