"""Reranking: from scored candidates to a list with no near-duplicates and a quota for each interest."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, islice
from operator import add
from typing import NamedTuple

import numpy as np

from library.linguistic import S9
from recommender.engine.arrays import EPSILON
from recommender.engine.clustering import compute_cluster_shares
from recommender.engine.content import ContentIndex
from recommender.engine.ranking.adjustments import MEDIUM_LEVEL, get_raised_disciplines
from recommender.engine.ranking.config import RERANKING, SCORING
from recommender.engine.ranking.evidence import Evidence, compute_evidence
from recommender.engine.ranking.hybrid import HybridScorer, ScoredCandidates
from recommender.engine.scoring import Array, UserQuery


@dataclass(frozen=True)
class RankedList:
    candidates: ScoredCandidates
    indices: list[int]
    """Indices into `candidates.items`, in list order."""
    relevance: Array
    """On S9. It describes each item on its own, so it can rise along the list."""
    evidence: Evidence
    promotion_signals: Mapping[int, str] = field(default_factory=dict)
    """The signal to cite for each of `indices` that a raised discipline or a typed topic promoted."""

    @property
    def items(self) -> Array:
        return self.candidates.items[self.indices]


class Quota(NamedTuple):
    is_member: Array
    """Whether each candidate counts towards the quota."""
    share: float
    """The fraction of the list that is due to the members."""
    signal: str = ""
    """The signal to cite for a promoted member. Empty for an interest's quota."""
    priorities: Array | None = None
    """If given, members are promoted in descending order of these values, and otherwise in score order."""


class Slot(NamedTuple):
    candidate: int
    signal: str
    """The `signal` of the quota that promoted `candidate`, or empty."""


def compute_relevance(log_probabilities: Array) -> Array:
    """Map log save probabilities to relevance on S9, by a logistic function."""
    centred = log_probabilities - RERANKING.medium_log_probability
    return S9.max_index / (1 + np.exp(-RERANKING.relevance_slope * centred))


def convert_probabilities_to_relevance(probabilities: Array) -> Array:
    return compute_relevance(np.log(np.maximum(probabilities, RERANKING.min_probability)))


def rank_items(scorer: HybridScorer, query: UserQuery, allowed: Array, limit: int) -> RankedList:
    """Return a list of up to `limit` of the `allowed` items for `query`."""
    return rerank_candidates(scorer, query, scorer.score_candidates(query, allowed), limit)


def rerank_candidates(scorer: HybridScorer, query: UserQuery, candidates: ScoredCandidates, limit: int) -> RankedList:
    """Order the `candidates` that have any evidence by score, except that a quota below its share is served first."""
    if not len(candidates.items):
        return RankedList(candidates, [], np.zeros(0), {})
    content, logits, evidence = scorer.content, candidates.logits, compute_evidence(scorer, query, candidates)
    evidence_levels = np.max(list(evidence.values()), axis=0)
    logit_levels = compute_relevance(np.minimum(logits + np.log(candidates.expected_save_count), 0))
    order = np.argsort(-logits, kind="stable")
    order = _drop_duplicate_titles(content, query, candidates, order[evidence_levels[order] > 0])
    promotion_levels = np.maximum(evidence_levels, logit_levels) * (evidence_levels > 0)
    quotas = _build_quotas(content, query, candidates, promotion_levels)
    remaining_slots, slots = _fill_slots(order, quotas), list[Slot]()
    while new_slots := list(islice(remaining_slots, limit - len(slots))):
        slots += new_slots
        is_duplicate = _flag_near_duplicates(content, candidates.items[[slot.candidate for slot in slots]])
        slots = [slot for slot, duplicate in zip(slots, is_duplicate, strict=True) if not duplicate]
    indices = [slot.candidate for slot in slots]
    relevance = _discount_evidence(candidates, evidence_levels, logit_levels)[indices]
    promotion_signals = {slot.candidate: slot.signal for slot in slots if slot.signal}
    return RankedList(candidates, indices, relevance, evidence, promotion_signals)


def _discount_evidence(candidates: ScoredCandidates, evidence_levels: Array, logit_levels: Array) -> Array:
    """Return each candidate's relevance: `evidence_levels`, lowered by a low logit and by negative feedback."""
    penalties = sum(np.minimum(candidates.components.get(name, 0), 0) for name in ("dislikes", "corrections"))
    shortfalls = np.maximum(evidence_levels - logit_levels, 0)
    relevance = evidence_levels - RERANKING.logit_discount * shortfalls + RERANKING.penalty_discount * penalties
    return np.maximum(relevance, RERANKING.min_listed_relevance)


def _build_quotas(content: ContentIndex, query: UserQuery, candidates: ScoredCandidates, levels: Array) -> list[Quota]:
    """Return the quotas of the raised disciplines, the typed topics and the interests, in order of precedence.

    An interest never promotes a candidate that a correction lowers. Unless it replaces such candidates, it also skips
    one whose `levels` make it a weak match.
    """
    quotas = []
    disciplines = get_raised_disciplines(query)
    for discipline in disciplines:
        is_member = content.discipline_levels[candidates.items][:, discipline] >= SCORING.min_high_level
        max_share = RERANKING.max_medium_discipline_share if query.corrections[discipline] == MEDIUM_LEVEL else 1
        share = min(RERANKING.raised_discipline_share / len(disciplines), max_share)
        quotas.append(Quota(is_member, share, "corrections"))
    if not (context := candidates.context):
        return quotas
    similarities, topic_rows = context.seed_similarities, candidates.seeds.typed_topic_rows
    for row, matches in zip(topic_rows, context.topic_matches, strict=True):
        is_nearest = np.maximum(matches, similarities[row]) >= similarities.max(axis=0)
        is_member = is_nearest & (matches >= RERANKING.min_topic_similarity)
        quotas.append(Quota(is_member, RERANKING.typed_topic_share / len(topic_rows), "topic", matches))
    is_lowered = np.broadcast_to(candidates.components.get("corrections", 0), len(levels)) < 0
    nearest_interests = candidates.interest_labels[context.nearest_seeds]
    remaining_share = 1 - np.array([quota.share for quota in quotas]).sum()
    interest_shares = remaining_share * _compute_interest_shares(candidates, nearest_interests, levels, is_lowered)
    is_nearest_interest = nearest_interests == np.arange(len(interest_shares))[:, None]
    is_promotable = ((levels >= RERANKING.weak_relevance) | is_lowered.any()) & ~is_lowered
    return [*quotas, *map(Quota, is_nearest_interest & is_promotable, interest_shares.tolist(), strict=True)]


def _compute_interest_shares(
    candidates: ScoredCandidates, nearest_interests: Array, levels: Array, is_lowered: Array
) -> Array:
    """Return each interest's share of a list, less the fraction of its candidates' `levels` that `is_lowered`."""
    shares = compute_cluster_shares(candidates.interest_labels)
    level_sums = np.maximum(np.bincount(nearest_interests, levels, len(shares)), EPSILON)
    shares = shares * (1 - np.bincount(nearest_interests, levels * is_lowered, len(shares)) / level_sums)
    return shares / max(shares.sum(), EPSILON)


def _fill_slots(order: Array, quotas: list[Quota]) -> Iterator[Slot]:
    """Yield each candidate of `order` once, promoting the next member of the first quota that is one item behind."""
    overall_queue, quota_queues = deque(order.tolist()), [_build_quota_queue(order, quota) for quota in quotas]
    memberships = np.array([quota.is_member for quota in quotas]).T
    filled_counts, listed_candidates = [0] * len(quotas), set[int]()
    for slot_count in count(2):
        for queue in (overall_queue, *quota_queues):
            while queue and queue[0] in listed_candidates:
                queue.popleft()
        if not overall_queue:
            return
        candidate = top_candidate = overall_queue[0]
        signal = ""
        for quota, queue, filled_count in zip(quotas, quota_queues, filled_counts, strict=True):
            if queue and RERANKING.quota_guarantee * slot_count * quota.share - filled_count >= 1:
                candidate, signal = queue[0], quota.signal
                break
        listed_candidates.add(candidate)
        if quotas:
            filled_counts = list(map(add, filled_counts, memberships[candidate].tolist(), strict=True))
        yield Slot(candidate, "" if candidate == top_candidate else signal)


def _build_quota_queue(order: Array, quota: Quota) -> deque[int]:
    members = order[quota.is_member[order]]
    if quota.priorities is not None:
        members = members[np.argsort(-quota.priorities[members], kind="stable")]
    return deque(members.tolist())


def _drop_duplicate_titles(
    content: ContentIndex, query: UserQuery, candidates: ScoredCandidates, order: Array
) -> Array:
    """Return `order` without the other editions of an earlier candidate or of a seen item."""
    seen_items = _select_possible_editions(content, query.seen_items, candidates.items)
    seen_count, items = len(seen_items), np.concatenate([seen_items, candidates.items[order]])
    _, first_indices, groups = np.unique(content.title_hashes[items], return_index=True, return_inverse=True)
    is_retained = np.ones(len(items), bool)
    for index in np.flatnonzero(first_indices[groups] < np.arange(len(items))):
        if index >= seen_count:
            earlier_items = items[:index][(groups[:index] == groups[index]) & is_retained[:index]]
            is_retained[index] = all(_have_different_authors(content, items[index], other) for other in earlier_items)
    return order[is_retained[seen_count:]]


def _select_possible_editions(content: ContentIndex, items: Array, other_items: Array) -> Array:
    """Return those of `items` that have the title hash of any of `other_items`, and a few more, without sorting."""
    is_used_bucket = np.zeros(2**16, bool)
    is_used_bucket[content.title_hashes[other_items].astype(np.uint16)] = True
    buckets = content.title_hashes[items].astype(np.uint16)
    return items[is_used_bucket[buckets]]


def _flag_near_duplicates(content: ContentIndex, items: Array) -> list[bool]:
    """Return whether each of `items` is a near-duplicate of an earlier one. LSA embeddings are too noisy to tell."""
    is_duplicate = [False] * len(items)
    if content.uses_text_model:
        embeddings = content.get_embeddings(items)
        is_similar = np.tril(embeddings @ embeddings.T >= RERANKING.near_duplicate_similarity, -1)
        for later, earlier in np.argwhere(is_similar).tolist():
            is_duplicate[later] |= not _have_different_authors(content, items[later], items[earlier])
    return is_duplicate


def _have_different_authors(content: ContentIndex, first_item: int, second_item: int) -> bool:
    """Return whether both items have authors and share none, which makes them different works whatever their text."""
    authors = content.item_authors
    first, second = (
        authors.indices[authors.indptr[item] : authors.indptr[item + 1]] for item in (first_item, second_item)
    )
    return bool(len(first) and len(second)) and set(first.tolist()).isdisjoint(second.tolist())
