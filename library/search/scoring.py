"""Decides which documents are results of a query, and scores them by words and meaning together."""

from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

import numpy as np

from library.arrays import Indices
from library.search.config import SearchConfig
from library.search.documents import compute_exact_token, tokenize_text
from library.search.expansion import separate_compounds
from library.search.filter_queries import MAX_PHRASE_TOKENS, FilterQuery
from library.search.filtering import find_ids_by_alias, find_matching_ids
from library.search.inverted.exact_keys import compute_name_keys, compute_text_keys
from library.search.inverted.snapshot import Mask, Snapshot
from library.search.matching import ROUNDING_TOLERANCE, Matcher, Scores, combine_matches
from library.search.queries import AUTHOR, TITLE, Clause, Query
from library.search.similarity import SemanticIndex

# A tier outweighs any difference in the other scores.
TIER_SCORE = 8
WHOLE_TITLE_TIER, NAME_TIER, MAIN_TITLE_TIER, SURNAME_TIER = 3, 2, 1, 1


@dataclass(frozen=True)
class WordScores:
    """How each document of a snapshot matches the words of a query."""

    is_allowed: Mask
    """Whether it may be a result: it is available, has the required clauses and has no excluded one."""
    is_match: Mask
    """Whether it is allowed and has all the words, or is an exact match."""
    coverage: Scores
    scores: Scores


@dataclass(frozen=True)
class MeaningScores:
    """How close each document of a snapshot is in meaning to a query."""

    cosines: Scores
    min_best_cosine: float
    """The cosine above which a document is evidence that the catalogue has something on the query."""


@dataclass(frozen=True)
class Results:
    documents: Indices
    scores: Scores
    is_related: Mask
    """Whether each of `documents` lacks some of the words."""


def score_words(snapshot: Snapshot, query: Query, config: SearchConfig) -> WordScores:
    is_allowed, matches = snapshot.is_available.copy(), []
    included = [clause for clause in query.clauses if not clause.is_excluded]
    for (field, is_required), group in groupby(included, attrgetter("field", "is_required")):
        clauses = list(group)
        terms = list(dict.fromkeys(term for clause in clauses for term in clause.terms))
        group_matches = Matcher(snapshot, config, field).match_terms(terms)
        matches += group_matches
        if is_required:
            has_clauses = combine_matches(snapshot, group_matches).is_complete
            if field == AUTHOR:
                has_clauses |= snapshot.select_keys(compute_name_keys("name", " ".join(c.text for c in clauses)))
            is_allowed &= has_clauses
    for clause in query.clauses:
        if clause.is_excluded:
            is_allowed &= ~_match_literally(snapshot, clause, config)
        elif clause.is_quoted and clause.field != AUTHOR:
            is_allowed &= _match_literally(snapshot, clause, config)
    if matches:
        match = combine_matches(snapshot, matches)
        coverage, strength, is_match = match.coverage, match.strength, match.is_complete & is_allowed
    else:
        coverage, strength = np.zeros((2, len(snapshot)), np.float32)
        is_match = is_allowed & bool(query.clauses)
    scores = np.float32(config.all_words_bonus) * is_match
    scores += strength
    tiers = _compute_tiers(snapshot, query, is_allowed, int(np.count_nonzero(is_match)), config)
    exact_documents = np.flatnonzero(tiers > 0)
    scores[exact_documents] += TIER_SCORE * tiers[exact_documents]
    is_match[exact_documents] = True
    has_only_required = all(clause.is_required for clause in included)
    is_name = bool((tiers[exact_documents] == NAME_TIER).any())
    return WordScores(is_match if has_only_required or is_name else is_allowed, is_match, coverage, scores)


def score_meaning(
    snapshot: Snapshot, query: Query, words: WordScores, index: SemanticIndex | None, config: SearchConfig
) -> MeaningScores:
    """In a large catalogue, only the nearest documents and those with the best `words` get a cosine above 0."""
    if index is None or not (text := query.join_clauses("", TITLE)):
        return MeaningScores(np.zeros(len(snapshot), np.float32), config.min_best_cosine)
    # A text model often knows the parts of a compound that it does not know as a whole.
    wordings = list(dict.fromkeys([text, separate_compounds(snapshot, text)]))
    documents = np.flatnonzero((words.scores > 0) & words.is_allowed)
    best_documents = documents[_select_best(snapshot, documents, words.scores[documents], config.word_candidate_count)]
    cosines = snapshot.scatter_values(*index.compute_cosines(wordings, snapshot.ids[best_documents]))
    return MeaningScores(cosines, max(config.min_best_cosine, config.chance_factor * index.calibration.chance_cosine))


def select_results(snapshot: Snapshot, words: WordScores, meaning: MeaningScores, config: SearchConfig) -> Results:
    """Return the matches, and the best of the other documents that have most of the words or are close in meaning."""
    has_matches, cosines = words.is_match.any(), meaning.cosines
    # Half of the words are too few beside matches that have all of them.
    is_related = words.coverage >= config.min_coverage + (1 if has_matches else -1) * ROUNDING_TOLERANCE
    if has_matches or is_related.any() or cosines.max(initial=0) >= meaning.min_best_cosine:
        is_related |= cosines >= config.min_cosine_ratio * meaning.min_best_cosine
    related = np.flatnonzero(is_related & words.is_allowed & ~words.is_match)

    def compute_scores(documents: Indices) -> Scores:
        return words.scores.take(documents) + np.float32(config.semantic_weight) * cosines.take(documents)

    # The limit is for each language, so that results in the query's own language do not displace all others.
    languages = snapshot.group_language_indices[snapshot.groups[related]]
    best_related = [
        documents[_select_best(snapshot, documents, compute_scores(documents), config.max_related_per_language)]
        for documents in (related[languages == index] for index in np.flatnonzero(np.bincount(languages)))
    ]
    documents = np.concatenate([np.flatnonzero(words.is_match), *best_related])
    return Results(documents, compute_scores(documents), ~words.is_match.take(documents))


def promote_matches(results: Results, meaning: MeaningScores, query: Query, config: SearchConfig) -> Results:
    """Return `results` with every match raised by the cosine that the best of them lacks to the nearest document.

    A large shortfall means that the text model has read only a part of a term, such as "Maschinelles Lernen".
    A single word can be ambiguous, so `query` must have several.
    """
    is_match = ~results.is_related
    if not is_match.any() or len(query.join_clauses("", TITLE).split()) < 2:
        return results
    shortfall = meaning.cosines.max() - meaning.cosines[results.documents[is_match]].max()
    return replace(results, scores=results.scores + np.float32(config.semantic_weight) * shortfall * is_match)


def apply_feedback(snapshot: Snapshot, results: Results, index: SemanticIndex, config: SearchConfig) -> Results:
    """Return `results` with higher scores for those that resemble the best ones (pseudo-relevance feedback)."""
    if len(results.documents) <= config.feedback_count:
        return results
    positions = _select_best(snapshot, results.documents, results.scores, config.rescored_count)
    vectors = index.get_vectors(snapshot.ids[results.documents[positions]])
    similarities = vectors @ vectors[: config.feedback_count].mean(axis=0)
    scores = results.scores.copy()
    scores[positions] += config.feedback_weight * similarities.clip(min=0)
    return replace(results, scores=scores)


def _select_best(snapshot: Snapshot, documents: Indices, scores: Scores, count: int) -> Indices:
    """Return the positions of the `count` highest `scores` of `documents`, best first, then last catalogued first."""
    threshold = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    positions = np.flatnonzero(scores >= threshold)
    ids = snapshot.ids[documents[positions]]
    order = np.lexsort((-ids, -scores[positions]))
    return positions[order[:count]]


def _match_literally(snapshot: Snapshot, clause: Clause, config: SearchConfig) -> Mask:
    """Return whether each document has `clause`: as a phrase if it is quoted, unless it is a name."""
    if clause.is_quoted and clause.field != AUTHOR:
        phrase = tuple(tokenize_text(clause.text)[:MAX_PHRASE_TOKENS])
        phrase_query = FilterQuery(compute_exact_token(clause.text), (phrase,), title_only=clause.field == TITLE)
        return snapshot.select_ids(find_matching_ids(phrase_query) if phrase else [])
    matches = Matcher(snapshot, config, clause.field, is_literal=True).match_terms(clause.terms)
    return combine_matches(snapshot, matches).is_complete


def _compute_tiers(
    snapshot: Snapshot, query: Query, is_allowed: Mask, match_count: int, config: SearchConfig
) -> np.ndarray:
    """Return each document's tier: 0 unless the query is exactly its identifier, title or author."""
    fields = {clause.field for clause in query.clauses if not clause.is_excluded}
    title = query.join_clauses("", TITLE)
    name = query.join_clauses(AUTHOR if fields == {AUTHOR} else "")
    tiers = np.zeros(len(snapshot), np.uint8)
    if fields <= {""} or fields == {AUTHOR}:
        has_surname = snapshot.select_keys(compute_name_keys("surname", name)) & is_allowed
        if np.count_nonzero(has_surname) >= config.min_surname_share * match_count:
            tiers[has_surname] = SURNAME_TIER
    for tier, keys in (
        (MAIN_TITLE_TIER, compute_text_keys("main title", title)),
        (NAME_TIER, compute_name_keys("name", name) if len(name.split()) > 1 else []),
        (WHOLE_TITLE_TIER, compute_text_keys("title", title)),
    ):
        tiers[snapshot.select_keys(keys) & is_allowed] = tier
    # The text as typed may be a title that only looks like query syntax, such as "Steuerrecht und -politik".
    literal_keys = compute_text_keys("identifier", query.identifier or query.text)
    literal_keys += compute_text_keys("title", query.text)
    tiers[snapshot.select_keys(compute_text_keys("main title", query.text)) & (tiers == 0)] = MAIN_TITLE_TIER
    tiers[snapshot.select_keys(literal_keys)] = WHOLE_TITLE_TIER
    if alias_ids := find_ids_by_alias(query.text):
        tiers[snapshot.select_ids(alias_ids)] = WHOLE_TITLE_TIER
    return tiers
