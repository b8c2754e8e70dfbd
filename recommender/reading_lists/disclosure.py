"""Reduction of members' scores to what the group may see. A list stores nothing finer, so no page can leak more."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from library.linguistic import S9
from recommender.data.topic_embeddings import to_topic_query
from recommender.engine.groups.config import NEGOTIATION_CONFIG
from recommender.engine.groups.fairness import compute_evenness
from recommender.engine.groups.negotiation import NO_AGREEMENT, Consensus
from recommender.engine.scoring import Array, UserQuery
from recommender.models.interests import Interest
from recommender.reading_lists.config import DISCLOSURE_CONFIG, GENERATION_CONFIG
from recommender.reading_lists.group_scores import GroupScores

LOW_LEVEL, MEDIUM_LEVEL, HIGH_LEVEL = (S9.labels.index(label) for label in ("low", "medium", "high"))


@dataclass(frozen=True)
class EntrySummary:
    """The values of the `Entry` fields of the same names, for one ranked resource."""

    resource_id: int
    level: int | None = None
    appeal: str = ""
    interest_id: int | None = None
    interest_of_id: int | None = None
    grounds: dict[str, Any] = field(default_factory=dict)


def summarize_entries(group_scores: GroupScores, order: Array, subject_levels: Array) -> list[EntrySummary]:
    """Return a summary of each shortlist index in `order`. `subject_levels` has a limit on the level of each.

    With a single profile the level and the strength of the evidence are omitted, since they are that member's own.
    """
    disclosed_levels: list[int | None] = [None] * len(order)
    appeals = np.full(len(order), "group")
    if len(group_scores.members) > 1:
        evidence_levels = group_scores.compute_evidence_levels(order)
        max_levels = np.minimum(evidence_levels.max(axis=0), subject_levels)
        disclosed_levels = _round_levels(group_scores.group_levels[order], max_levels, group_scores.is_small_group)
        appeals = _classify_appeals(group_scores, order, evidence_levels)
    interest_ids = _match_shared_interests(group_scores, order)
    owner_ids = {interest_id: member.pk for member in group_scores.members for interest_id in member.interests}
    rows = zip(group_scores.resource_ids[order].tolist(), disclosed_levels, appeals.tolist(), interest_ids, strict=True)
    return [
        EntrySummary(resource_id, level, appeal, interest_id, owner_ids.get(interest_id))
        for resource_id, level, appeal, interest_id in rows
    ]


def summarize_evenness(group_scores: GroupScores, satisfaction: Sequence[float]) -> dict[str, Any]:
    """Return the `ReadingList` fields `coarse` and `evenness`.

    For a small group, evenness is rounded down to one of three values.
    """
    if len(satisfaction) < 2:
        return {}
    evenness, is_coarse = compute_evenness(np.array(satisfaction)), group_scores.is_small_group
    if is_coarse:
        evenness = max((bound for bound in DISCLOSURE_CONFIG.evenness_thresholds if bound <= evenness), default=0)
    return {"coarse": is_coarse, "evenness": round(evenness, 2)}


def summarize_negotiation(group_scores: GroupScores, consensus: Consensus) -> dict[str, int]:
    """Return the value of `ReadingList.negotiation`: statistics, or for a small group two levels from 0 to 2."""
    outcomes = consensus.outcomes
    if not len(outcomes.pairs):
        return {}
    if group_scores.is_small_group:
        thresholds = [fraction * NEGOTIATION_CONFIG.max_rounds for fraction in DISCLOSURE_CONFIG.effort_thresholds]
        effort = np.digitize(outcomes.round_counts.mean(), thresholds)
        return {"agreement": int(2 * outcomes.success_rate), "effort": int(effort)}
    return {
        "pairs": len(outcomes.pairs),
        "agreed": int((outcomes.agreed_items != NO_AGREEMENT).sum()),
        "rounds": round(outcomes.round_counts.mean()),
        "satisfaction": round(100 * consensus.satisfaction),
    }


def _round_levels(levels: Array, max_levels: Array, is_coarse: bool) -> list[int | None]:
    """Return the S9 index of each of `levels`, at most that of `max_levels`, or None if no label is low enough.

    If `is_coarse`, the only labels are low, medium and high.
    """
    indices, max_indices, min_index = np.floor(levels + 0.5), np.floor(max_levels + 0.5), 1
    if is_coarse:
        indices, max_indices, min_index = (
            np.minimum(2 * np.round(levels / 2), HIGH_LEVEL),
            max_indices // 2 * 2,
            LOW_LEVEL,
        )
    indices = np.minimum(np.maximum(indices, min_index), max_indices)
    return [int(index) if index >= min_index else None for index in indices]


def _classify_appeals(group_scores: GroupScores, order: Array, evidence_levels: Array) -> Array:
    """Return the `Entry.appeal` of each shortlist index in `order`. A small group is not told how many it suits."""
    has_evidence = evidence_levels >= MEDIUM_LEVEL - 0.5
    appeals = np.where(has_evidence.any(axis=0), "group", "weak")
    if group_scores.is_small_group:
        return appeals
    fractions = (has_evidence & (group_scores.member_scores.levels[:, order] >= MEDIUM_LEVEL - 0.5)).mean(axis=0)
    return np.select([fractions == 1, fractions > 0.5, fractions > 0], ["all", "most", "some"], appeals)


def _match_shared_interests(group_scores: GroupScores, order: Array) -> list[int | None]:
    """Return, for each shortlist index in `order`, the id of the most similar shared interest, or None."""
    model = group_scores.group_scorer.model
    shared_ids = [interest_id for member in group_scores.members for interest_id in member.interests]
    entry_embeddings = model.scorer.build_seeds(UserQuery(group_scores.shortlist[order].tolist())).joint_embeddings
    max_similarities = np.full(len(order), GENERATION_CONFIG.min_interest_similarity)
    interest_ids: list[int | None] = [None] * len(order)
    for interest in Interest.objects.filter(pk__in=shared_ids, muted=False, removed=None).prefetch_related("topics"):
        topics = [to_topic_query(topic, model.scorer.content) for topic in interest.topics.all()]
        query = UserQuery(list(model.get_item_indices(interest.resource_ids).values()), topics=topics)
        similarities = (model.scorer.build_seeds(query).joint_embeddings @ entry_embeddings.T).max(axis=0, initial=0)
        for index in np.flatnonzero(similarities > max_similarities):
            max_similarities[index], interest_ids[index] = similarities[index], interest.pk
    return interest_ids
