"""Text embeddings of topics, and the conversion of a topic for the engine."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

import numpy as np
from django.conf import settings

from jobs.queue import ProgressCallback, ignore_progress
from library.embeddings.text_model import encode_texts
from recommender.data.terms import build_text_query, build_typed_query
from recommender.engine.content import ContentIndex
from recommender.engine.scoring import TopicQuery
from recommender.models.interests import Topic

MAX_TERM_TEXT_LENGTH = 200
"""Number of leading characters of a topic whose terms are matched. Its embedding covers the whole text."""
BATCH_SIZE = 50
STORED_DTYPE = "<f2"


def build_topic(text: str, *, person_id: int | None = None, typed: bool = False) -> Topic:
    """Return an unsaved topic for `text`, with its embedding if the text model is available."""
    topic = Topic(person_id=person_id, text=text, typed=typed)
    if vectors := _encode_to_bytes([text]):
        topic.vector, topic.text_model = vectors[0], settings.TEXT_MODEL
    return topic


def encode_pending_topics(progress: ProgressCallback = ignore_progress) -> set[int]:
    """Store the embeddings that are missing or from another text model, and return the ids of those topics' owners."""
    pending_topics = Topic.objects.exclude(text_model=settings.TEXT_MODEL).order_by("-pk")
    topic_ids, person_ids = list(pending_topics.values_list("pk", flat=True)), set[int]()
    for batch_index, batch_ids in enumerate(batched(topic_ids, BATCH_SIZE, strict=False)):
        progress(batch_index * BATCH_SIZE, len(topic_ids))
        topics = list(Topic.objects.filter(pk__in=batch_ids))
        if (vectors := _encode_to_bytes([topic.text for topic in topics])) is None:
            break
        for topic, vector in zip(topics, vectors, strict=True):
            topic.vector, topic.text_model = vector, settings.TEXT_MODEL
            person_ids.add(topic.person_id)
        Topic.objects.bulk_update(topics, ["vector", "text_model"])
    return person_ids


def to_topic_query(topic: Topic, content: ContentIndex) -> TopicQuery:
    has_embedding = any(bytes(topic.vector)) and topic.text_model == settings.TEXT_MODEL
    embedding = np.frombuffer(topic.vector, STORED_DTYPE).astype(np.float32) if has_embedding else None
    text = topic.text[:MAX_TERM_TEXT_LENGTH]
    query = build_typed_query(text, content.document_frequencies) if topic.typed else build_text_query(text)
    return replace(query, embedding=embedding)


def _encode_to_bytes(texts: Sequence[str]) -> list[bytes] | None:
    """Return a `Topic.vector` value for each of `texts`, or None if the text model is unavailable."""
    matrix = encode_texts(list(texts))
    return None if matrix is None else [embedding.astype(STORED_DTYPE).tobytes() for embedding in matrix]
