"""Candidate retrieval: index lookups give a pool of items, and an inexpensive score selects the candidates from it."""

from collections.abc import Callable

import numpy as np

from recommender.engine.arrays import (
    gather_rows,
    merge_indices,
    select_rows_within_budget,
    select_top_k,
    select_top_positive,
)
from recommender.engine.clustering import compute_centroids, compute_cluster_shares
from recommender.engine.collaborative import EMBEDDING_SIMILARITY, RANDOM_WALK, TERM_SIMILARITY
from recommender.engine.content import ContentIndex
from recommender.engine.elicitation.posterior import Posterior
from recommender.engine.ranking.adjustments import compute_correction_scores, get_raised_disciplines
from recommender.engine.ranking.config import CANDIDATES, SCORING
from recommender.engine.ranking.interests import InactiveInterests
from recommender.engine.ranking.seeds import SeedMatches
from recommender.engine.scoring import Array, UserQuery
from recommender.engine.sparse_vector import SparseVector
from recommender.engine.support import sum_supported_entries

type ItemScorer = Callable[[Array], Array | float]


def retrieve_seeded_candidates(
    matches: SeedMatches, query: UserQuery, allowed: Array, interest_labels: Array, inactive: InactiveInterests
) -> Array:
    """Return the `allowed` items that match the seeds best, plus the best of each discipline that `query` raises."""
    content, seeds = matches.content, matches.seeds

    def compute_penalties(items: Array) -> Array:
        penalties = np.minimum(compute_correction_scores(content, query, items), 0) if query.corrections else 0
        return penalties + CANDIDATES.excluded_score * inactive.flag_by_clusters(items)

    if np.count_nonzero(allowed) <= CANDIDATES.exhaustive_limit:
        return np.flatnonzero(allowed)
    items = retrieve_best_matches(matches, allowed, interest_labels, compute_penalties)
    for discipline, pool in _find_raised_items(content, query, seeds.text_centroid, allowed).items():
        scores = matches.collaborative.approximate_similarities(seeds.centroid, pool) + compute_penalties(pool)
        scores += SCORING.recency_weight * content.recency[pool] + content.discipline_vectors[pool][:, discipline]
        items = merge_indices(items, pool[select_top_k(scores, CANDIDATES.count_per_interest)])
    return items


def retrieve_best_matches(
    matches: SeedMatches, allowed: Array, interest_labels: Array, compute_penalties: ItemScorer = lambda items: 0
) -> Array:
    """Return the top `allowed` items by retrieval score, plus those of each typed topic and underrepresented interest.

    `interest_labels` has a cluster label per seed.
    """
    ivf, collaborative, seeds = matches.content.ivf, matches.collaborative, matches.seeds
    retrieval_scores = _compute_retrieval_scores(matches, allowed)

    def score_pool(embedding: Array, weight: float, *shortlists: Array) -> tuple[Array, Array]:
        pool = merge_indices(retrieval_scores.indices, *shortlists)
        similarities = collaborative.approximate_similarities(embedding, pool)
        return pool, retrieval_scores.get_values(pool) + weight * similarities + compute_penalties(pool)

    nearby_items = ivf.find_nearby_items(seeds.text_centroid, allowed)
    pool, scores = score_pool(seeds.centroid, CANDIDATES.embedding_weight, nearby_items)
    items = pool[select_top_k(scores, CANDIDATES.count)]
    extra_pools, weight = [], CANDIDATES.interest_embedding_weight
    for row, ngram_scores in zip(seeds.typed_topic_rows, seeds.topic_ngram_scores, strict=True):
        topic_items = ngram_scores.select_top_entries(CANDIDATES.shortlist_size, allowed).indices
        nearby_items = ivf.find_nearby_items(seeds.text_embeddings[row], allowed)
        pool, scores = score_pool(seeds.collaborative_embeddings[row], weight, topic_items, nearby_items)
        extra_pools.append((pool, scores + CANDIDATES.topic_ngram_weight * ngram_scores.get_values(pool)))
    if interest_labels.any():
        centroids = compute_centroids(seeds.collaborative_embeddings, interest_labels)
        nearest_interests = (collaborative.item_embeddings[items] @ centroids.T).argmax(axis=1)
        has_too_few = np.bincount(nearest_interests, minlength=len(centroids)) < CANDIDATES.count_per_interest
        has_min_share = compute_cluster_shares(interest_labels) >= CANDIDATES.min_interest_share
        for label in np.flatnonzero(has_too_few & has_min_share):
            text_embedding = seeds.text_embeddings[interest_labels == label].sum(axis=0)
            nearby_items = ivf.find_nearby_items(text_embedding, allowed, CANDIDATES.shortlist_size)
            extra_pools.append(score_pool(centroids[label], weight, nearby_items))
    for pool, scores in extra_pools:
        items = merge_indices(items, pool[select_top_k(scores, CANDIDATES.count_per_interest)])
    return items


def retrieve_cold_start_candidates(
    content: ContentIndex, posterior: Posterior, query: UserQuery, allowed: Array, discipline_weights: Array
) -> Array:
    """Return candidates for a `query` without seeds: the `allowed` items in or near the likely prototypes."""
    if np.count_nonzero(allowed) <= CANDIDATES.exhaustive_limit:
        return np.flatnonzero(allowed)
    prototypes = posterior.prototypes
    mass = prototypes.item_weights @ posterior.probabilities
    embedding_shift = (posterior.probabilities - posterior.prior) @ prototypes.centroids
    likely_items = select_top_positive(mass, CANDIDATES.count)
    shifts = posterior.collaborative.item_embeddings[likely_items] @ embedding_shift
    text_embedding = np.maximum(shifts, 0) @ content.embeddings[likely_items]
    pools = [
        select_top_positive(mass, CANDIDATES.cold_start_shortlist_size, allowed),
        content.ivf.find_nearby_items(text_embedding, allowed),
        *_find_raised_items(content, query, text_embedding, allowed).values(),
    ]
    pool = merge_indices(*pools)
    scores = np.log(mass[pool] + CANDIDATES.cold_start_smoothing / len(allowed))
    scores += CANDIDATES.cold_start_shift_weight * (posterior.collaborative.item_embeddings[pool] @ embedding_shift)
    scores += content.discipline_vectors[pool] @ discipline_weights
    scores += SCORING.correction_weight * compute_correction_scores(content, query, pool)
    return pool[select_top_k(scores, CANDIDATES.cold_start_count)]


def _find_raised_items(content: ContentIndex, query: UserQuery, embedding: Array, allowed: Array) -> dict[int, Array]:
    """Return, for each discipline that `query` raises, its `allowed` items near the text `embedding`."""
    return {
        discipline: content.ivf.find_nearby_items(
            embedding, allowed & content.mask_disciplines([discipline], SCORING.min_high_level)
        )
        for discipline in get_raised_disciplines(query)
    }


def _compute_retrieval_scores(matches: SeedMatches, allowed: Array) -> SparseVector:
    """Return the best `allowed` items by the saves of similar users, by shared terms and by shared authors."""
    collaborative = matches.collaborative
    user_weights = matches.neighbour_weights[RANDOM_WALK] + matches.neighbour_weights[EMBEDDING_SIMILARITY]
    user_weights += CANDIDATES.term_neighbour_weight * matches.neighbour_weights[TERM_SIMILARITY]
    neighbours = select_top_k(user_weights, CANDIDATES.neighbour_count)
    neighbours = neighbours[select_rows_within_budget(collaborative.user_items, neighbours, user_weights[neighbours])]
    rows, items, _ = gather_rows(collaborative.user_items, neighbours)
    items, saves = sum_supported_entries(items, user_weights.take(neighbours).take(rows))
    is_allowed = allowed.take(items)
    items = items[is_allowed]
    save_scores = np.sqrt(saves[is_allowed] * collaborative.inverse_popularity[items])
    authors = merge_indices(matches.seeds.author_rows[1])
    author_items = merge_indices(gather_rows(matches.content.author_items, authors)[1])
    return SparseVector.from_sum(
        (1 / save_scores.max(initial=CANDIDATES.min_neighbour_scale), SparseVector(items, save_scores)),
        (CANDIDATES.term_weight, matches.term_matches.select_top_entries(2 * CANDIDATES.shortlist_size, allowed)),
        (CANDIDATES.author_bonus, SparseVector(author_items, np.ones(len(author_items)))),
    ).select_top_entries(CANDIDATES.shortlist_size, allowed)
