"""Runs a query: scoring, spelling correction, filters and the order of the results."""

from dataclasses import replace
from functools import partial

import numpy as np

from library.search.config import CONFIG, SearchConfig
from library.search.facets import Filters
from library.search.filtering import find_candidate_ids
from library.search.inverted.snapshot import Snapshot, load_snapshot
from library.search.listing import list_results
from library.search.queries import AUTHOR, TITLE, Query, parse_query
from library.search.results import SearchResults
from library.search.scoring import (
    MeaningScores,
    WordScores,
    apply_feedback,
    promote_matches,
    score_meaning,
    score_words,
    select_results,
)
from library.search.similarity import load_semantic_index
from library.search.spelling import iterate_corrections

NEAREST_COUNT = 10


def rank_resources(
    text: str, filters: Filters, sort: str, page: slice, *, correct_spelling: bool, config: SearchConfig = CONFIG
) -> SearchResults:
    """Return the `page` of the results of the query `text` that pass `filters`, in the order `sort`."""
    typed_query = parse_query(text)
    candidate_text = typed_query.join_clauses("", AUTHOR, TITLE) or typed_query.text
    snapshot = load_snapshot(partial(find_candidate_ids, candidate_text))
    semantic_index = load_semantic_index()
    query, words = typed_query, score_words(snapshot, typed_query, config)
    meaning = score_meaning(snapshot, query, words, semantic_index, config)
    is_correctable = correct_spelling and not words.is_match.any()
    if is_correctable and (correction := _correct_query(snapshot, query, meaning, config)):
        query, words = correction
        meaning = score_meaning(snapshot, query, words, semantic_index, config)
    results = select_results(snapshot, words, meaning, config)
    if semantic_index:
        results = promote_matches(results, meaning, query, config)
        results = apply_feedback(snapshot, results, semantic_index, config)
    listing = list_results(snapshot, results, filters, sort, page)
    return replace(listing, corrected_query="" if query is typed_query else query.text)


def _correct_query(
    snapshot: Snapshot, query: Query, meaning: MeaningScores, config: SearchConfig
) -> tuple[Query, WordScores] | None:
    """Return the most probable correction of `query` that has matches, with its scores, or None.

    A query that is close in meaning to some resources is probably spelled correctly, perhaps in another language.
    So its correction must match one of those resources.
    """
    close_documents = np.flatnonzero(meaning.cosines >= meaning.min_best_cosine)
    nearest_documents = close_documents[np.argsort(-meaning.cosines[close_documents], kind="stable")[:NEAREST_COUNT]]
    for corrected_query in map(parse_query, iterate_corrections(snapshot, query, config)):
        words = score_words(snapshot, corrected_query, config)
        if words.is_match[nearest_documents].any() or (words.is_match.any() and not len(nearest_documents)):
            return corrected_query, words
    return None
