"""Drafting a list's entries without storing them: members, candidates, scores, aggregation and disclosure."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jobs.queue import ProgressCallback, ignore_progress
from library.models.resources import load_resources_by_id
from recommender.engine.groups.aggregation import STRATEGIES, rank_by_fairness
from recommender.engine.groups.config import NEGOTIATION_CONFIG
from recommender.engine.groups.fairness import compute_satisfaction
from recommender.engine.groups.negotiation import Consensus, rank_by_negotiation
from recommender.engine.scoring import Array
from recommender.models.interests import Interest
from recommender.models.reading_lists import Entry, ReadingList, Strategy
from recommender.ranking.group_scoring import GroupScorer
from recommender.reading_lists import disclosure
from recommender.reading_lists.candidates import Candidates, Subject, select_candidates
from recommender.reading_lists.config import DISCLOSURE_CONFIG, GENERATION_CONFIG
from recommender.reading_lists.criteria_ratings import load_group_criteria_ratings
from recommender.reading_lists.disclosure import EntrySummary
from recommender.reading_lists.grounds import find_grounds
from recommender.reading_lists.group_scores import GroupScores, load_members, score_candidates
from recommender.reading_lists.strategy_selection import select_strategy

PROGRESS_STEP_COUNT = 5


@dataclass(frozen=True)
class ListDraft:
    """A generated list that is not stored yet."""

    entries: list[EntrySummary] = field(default_factory=list)
    """In rank order, including the reserve."""
    satisfaction_by_member_id: dict[int, float] = field(default_factory=dict)
    list_fields: dict[str, Any] = field(default_factory=dict)
    """Values for the fields of `ReadingList` that describe the generation."""


def build_draft(
    reading_list: ReadingList,
    progress: ProgressCallback = ignore_progress,
    *,
    subject: Subject | None = None,
    excluded_ids: Collection[int] = (),
) -> ListDraft:
    """Draft `reading_list` with its options and without `excluded_ids`. `subject` defaults to the list's topic."""
    subject = subject or Subject(reading_list.topic)
    members, group_scorer = load_members(reading_list)
    progress(2, PROGRESS_STEP_COUNT)
    model = group_scorer.model
    candidates = select_candidates(reading_list, model, subject, excluded_ids)
    if not members or not candidates.mask.any():
        draft = _build_cold_start_draft(reading_list, group_scorer, candidates)
    else:
        group_scores = score_candidates(reading_list, members, group_scorer, candidates)
        progress(4, PROGRESS_STEP_COUNT)
        has_shortlist = len(group_scores.shortlist) > 0
        draft = _build_personalized_draft(reading_list, group_scores, candidates) if has_shortlist else ListDraft()
    items = np.searchsorted(model.resource_ids, [summary.resource_id for summary in draft.entries])
    all_grounds = find_grounds(model, items, subject, candidates)
    entries = [replace(summary, grounds=grounds) for summary, grounds in zip(draft.entries, all_grounds, strict=True)]
    shortfall = (
        (candidates.get_shortfall(reading_list.length) or "choice") if len(entries) < reading_list.length else ""
    )
    return replace(draft, entries=entries, list_fields=draft.list_fields | {"shortfall": shortfall})


def build_entries(reading_list: ReadingList, draft: ListDraft) -> list[Entry]:
    """Return the unsaved entries of `draft`, without references to rows that were deleted in the meantime."""
    resources = load_resources_by_id([summary.resource_id for summary in draft.entries])
    interests = Interest.objects.in_bulk([summary.interest_id for summary in draft.entries if summary.interest_id])
    members_by_id = reading_list.group.members.in_bulk()
    return [
        Entry(
            reading_list=reading_list,
            resource=resources[summary.resource_id],
            level=summary.level,
            appeal=summary.appeal,
            grounds=summary.grounds,
            interest=interests.get(summary.interest_id),
            interest_of=members_by_id.get(summary.interest_of_id),
        )
        for summary in draft.entries
        if summary.resource_id in resources
    ]


def _build_personalized_draft(
    reading_list: ReadingList, group_scores: GroupScores, candidates: Candidates
) -> ListDraft:
    order, list_fields = _rank_shortlist(reading_list, group_scores, candidates)
    satisfaction = compute_satisfaction(group_scores.member_scores, order[: reading_list.length]).tolist()
    return ListDraft(
        disclosure.summarize_entries(group_scores, order, candidates.subject_levels[group_scores.shortlist[order]]),
        {member.pk: value for member, value in zip(group_scores.members, satisfaction, strict=True)},
        list_fields | disclosure.summarize_evenness(group_scores, satisfaction),
    )


def _rank_shortlist(
    reading_list: ReadingList, group_scores: GroupScores, candidates: Candidates
) -> tuple[Array, dict[str, Any]]:
    """Return the shortlist indices of the list and its reserve, and the `ReadingList` fields that record the method."""
    strategy, depth = reading_list.strategy, reading_list.length + GENERATION_CONFIG.reserve_size
    if strategy == Strategy.NEGOTIATED:
        consensus = _run_negotiation(reading_list, group_scores, max(depth, NEGOTIATION_CONFIG.min_offer_count))
        summary = disclosure.summarize_negotiation(group_scores, consensus)
        return consensus.order[:depth], {"used": strategy, "negotiation": summary}
    if strategy == Strategy.PSEUDO_MEMBER:
        return np.argsort(-group_scores.score_pseudo_member(candidates), kind="stable")[:depth], {"used": strategy}
    strategy, rule = select_strategy(group_scores) if strategy == Strategy.AUTOMATIC else (strategy, ())
    # A strategy's result for one length need not be a prefix of its result for a greater length.
    listed_order = STRATEGIES[strategy](group_scores.member_scores, reading_list.length)
    extended_order = STRATEGIES[strategy](group_scores.member_scores, depth)
    reserve_order = extended_order[~np.isin(extended_order, listed_order)]
    return np.r_[listed_order, reserve_order], {"used": strategy, "rule": rule}


def _run_negotiation(reading_list: ReadingList, group_scores: GroupScores, offer_count: int) -> Consensus:
    user_ids, resource_ids, member_scores = group_scores.user_ids, group_scores.resource_ids, group_scores.member_scores
    offered_ids = resource_ids[rank_by_fairness(member_scores, offer_count)]
    criteria_ratings = load_group_criteria_ratings(user_ids, offered_ids, is_small_group=group_scores.is_small_group)
    rng = np.random.default_rng(reading_list.group_id)
    return rank_by_negotiation(member_scores, offer_count, criteria_ratings, (user_ids, resource_ids), rng)


def _build_cold_start_draft(reading_list: ReadingList, group_scorer: GroupScorer, candidates: Candidates) -> ListDraft:
    """Rank `candidates` by topic weight, popularity and recency, for a group in which no member has a profile."""
    model, items = group_scorer.model, np.flatnonzero(candidates.mask)
    popularity = model.scorer.collaborative.popularity
    save_counts = popularity * (popularity >= DISCLOSURE_CONFIG.min_anonymous_group_size)
    scores = candidates.topic_weights * (1 + np.log1p(save_counts) + model.scorer.content.recency)
    ranked_items = items[
        np.argsort(-scores[items], kind="stable")[: reading_list.length + GENERATION_CONFIG.reserve_size]
    ]
    return ListDraft([EntrySummary(resource_id) for resource_id in model.resource_ids[ranked_items].tolist()])
