"""Conversion of a user's history from database ids into a query for one model."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from library.models.resources import Resource
from recommender.data.terms import build_text_query
from recommender.data.topic_embeddings import to_topic_query
from recommender.data.user_history import UserHistory
from recommender.engine.ranking.adjustments import MEDIUM_LEVEL
from recommender.engine.scoring import DISCIPLINE_COUNT, Array, Round, TopicQuery, UserQuery
from recommender.models.interests import Interest, Topic
from recommender.ranking.discipline_profile import apply_corrections, compute_profile
from recommender.ranking.model import ServingModel

MAX_UNINDEXED_RESOURCES = 20
"""Number of latest liked resources that are matched as topics because they are newer than the model."""


@dataclass(frozen=True)
class EncodedHistory:
    query: UserQuery
    topic_sources: list[Topic | Resource]
    """The origin of each of `query.topics`: a stored topic, or a liked resource that is newer than the model."""
    computed_profile: Array = field(default_factory=partial(np.zeros, DISCIPLINE_COUNT))
    """The whole history's profile before corrections, even where `query` has none."""

    @property
    def has_preferences(self) -> bool:
        query = self.query
        return bool(query.liked_items or query.topics or query.has_judgements or any(query.corrections.values()))


def encode_history(
    history: UserHistory, model: ServingModel, interest_ids: Collection[int] | None = None
) -> EncodedHistory:
    """Encode `history` without its muted and removed interests, which only filter the results.

    With `interest_ids`, encode only the active ones of those, the negative feedback and the lowered disciplines.
    """
    computed_profile = compute_profile(history, model)
    if interest_ids is None:
        encoded = map_to_indices(history.exclude_inactive_interests(), model)
        profile = apply_corrections(computed_profile, history.corrections)
        query = replace(encoded.query, profile=profile, computed_profile=computed_profile)
    else:
        interests = [interest for interest in history.interests if interest.pk in interest_ids and interest.is_active]
        lowered = {discipline: level for discipline, level in history.corrections.items() if level < MEDIUM_LEVEL}
        encoded = map_to_indices(
            replace(history.restrict_to_interests(interests), rounds=[], corrections=lowered), model
        )
        query = encoded.query
    muted = _encode_interests(history, model, [row for row in history.interests if row.muted and not row.removed])
    removed = _encode_interests(history, model, [row for row in history.interests if row.removed])
    return EncodedHistory(replace(query, muted=muted, removed=removed), encoded.topic_sources, computed_profile)


def _encode_interests(history: UserHistory, model: ServingModel, interests: Collection[Interest]) -> UserQuery | None:
    """Return a query with the members of `interests`, or None if they have none."""
    query = map_to_indices(history.restrict_to_interests(interests), model).query if interests else None
    return query if query and (query.liked_items or query.topics) else None


def map_to_indices(history: UserHistory, model: ServingModel) -> EncodedHistory:
    """Encode `history` as it is: with no profile, and with whatever members of inactive interests it has."""
    compared_ids = (pk for judgements in history.rounds for judgement in judgements for pk in judgement[:2])
    indices = model.get_item_indices({*history.saved, *history.ratings, *history.dismissed, *compared_ids})
    older_items = model.find_items(history.older_ids)
    unindexed_ids = [pk for pk in history.latest_liked_ids if pk not in indices][-MAX_UNINDEXED_RESOURCES:]
    unindexed = list(Resource.objects.filter(pk__in=unindexed_ids)) if unindexed_ids else []
    fixed_interests = {interest.pk: interest for interest in history.interests if interest.is_fixed}
    fixed_ids = {pk: row.pk for row in fixed_interests.values() if row.is_active for pk in row.resource_ids}
    topics = [
        replace(
            to_topic_query(topic, model.scorer.content),
            fixed_interest=topic.interest_id if topic.interest_id in fixed_interests else -1,
        )
        for topic in history.topics
    ]
    topics += [replace(_build_resource_topic(row), fixed_interest=fixed_ids.get(row.pk, -1)) for row in unindexed]
    query = UserQuery(
        saved=[indices[pk] for pk in history.saved if pk in indices],
        ratings={indices[pk]: rating for pk, rating in history.ratings.items() if pk in indices},
        dismissed=[indices[pk] for pk in history.dismissed if pk in indices],
        older_items=older_items[older_items >= 0],
        days={indices[pk]: day for pk, day in history.days.items() if pk in indices},
        rounds=[
            Round([(indices[i], indices[j], value) for i, j, value in judgements if i in indices and j in indices])
            for judgements in history.rounds
        ],
        topics=topics,
        corrections=history.corrections,
        fixed_interests={index: fixed_ids[pk] for pk, index in indices.items() if pk in fixed_ids},
        user_index=model.get_user_index(history.person_id),
    )
    return EncodedHistory(query, [*history.topics, *unindexed])


def _build_resource_topic(resource: Resource) -> TopicQuery:
    return build_text_query(resource.title, f"{resource.subjects} {resource.abstract}", resource.language)
