"""Lookup of catalogue resources for external records, with fuzzy matching when no key or DOI matches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched, chain

from library.duplicates.comparison import (
    FINGERPRINT_FIELDS,
    LEADING_ARTICLES,
    MIN_DISTINCTIVE_TITLE_WORDS,
    SUBTITLE_SEPARATOR,
    WorkFingerprint,
    extract_main_title,
    get_duplicate_reason,
    is_same_work,
)
from library.formats.cleaning import extract_surnames, tokenize_words
from library.formats.records import Record
from library.importing.matching import match_records
from library.models.resources import Resource
from library.search import filter_by_query
from library.search.documents import compute_exact_token
from library.search.filter_queries import FilterQuery, parse_filter_query
from library.search.filtering import find_matching_ids

MAX_CANDIDATES_PER_TITLE = 200
"""Thousands of resources can share a title such as "Editorial"."""
BATCH_SIZE = 500


def find_matching_resource(record: Record) -> Resource | None:
    """Return the resource, withdrawn or not, that is the same publication as `record`, or None."""
    if exact_match := match_records([record])[0]:
        return exact_match
    work = WorkFingerprint.from_values(record.values)
    query = _build_query(record.values.get("title", ""), extract_surnames(work.names)[:1])
    for resource in filter_by_query(Resource.objects.all(), query)[:MAX_CANDIDATES_PER_TITLE]:
        if get_duplicate_reason(work, WorkFingerprint.from_values(vars(resource))):
            return resource
    return None


def find_edition_ids(records: Sequence[Record]) -> list[int | None]:
    """Return, for each of `records`, the id of an available edition of the work (the same one if possible), or None."""
    works = [WorkFingerprint.from_values(record.values) for record in records]
    candidates = _load_candidates(records, works)
    return [
        match.pk if match and not match.withdrawn else _select_edition(work, candidates[work.main_title])
        for work, match in zip(works, match_records(records), strict=True)
    ]


def _select_edition(work: WorkFingerprint, candidates: Iterable[tuple[int, WorkFingerprint]]) -> int | None:
    """Return the id of the best of `candidates` for `work`: a duplicate, else the same year, else the latest."""
    sort_keys = (
        (bool(reason), candidate.year == work.year, candidate.year or 0, pk)
        for pk, candidate in candidates
        if (reason := get_duplicate_reason(work, candidate)) or is_same_work(work, candidate)
    )
    return max(sort_keys, default=[None])[-1]


def _build_query(title: str, surnames: Sequence[str]) -> str:
    """Return the words of the main title, except articles, followed by `surnames`."""
    main_title = SUBTITLE_SEPARATOR.split(title, maxsplit=1)[0] or title
    tokens = [token for token in tokenize_words(main_title) if token not in LEADING_ARTICLES]
    return " ".join([*(tokens or tokenize_words(title)), *surnames])


def _search_titles(title: str, work: WorkFingerprint) -> list[int]:
    """Return the ids of the resources that may have the main title of `work`, whose title is `title`.

    The words of a short title occur in thousands of records, so it must match exactly or with the first author.
    """
    spellings = {work.main_title, work.main_title.replace(" and ", " & ")}
    exact_titles = [title, *(f"{article} {text}" for text in spellings for article in ("", *LEADING_ARTICLES))]
    resource_ids = find_matching_ids(FilterQuery.from_exact_tokens(map(compute_exact_token, exact_titles)))
    if work.main_title.count(" ") + 1 >= MIN_DISTINCTIVE_TITLE_WORDS:
        resource_ids += find_matching_ids(parse_filter_query(_build_query(title, []))._replace(title_only=True))
    elif surnames := extract_surnames(work.names)[:1]:
        resource_ids += find_matching_ids(parse_filter_query(_build_query(title, surnames)))
    return resource_ids


def _load_candidates(
    records: Sequence[Record], works: Sequence[WorkFingerprint]
) -> dict[str, list[tuple[int, WorkFingerprint]]]:
    """Return (id, fingerprint) of the available resources that have the main title of each of `works`."""
    titles = (record.values.get("title", "") for record in records)
    matching_ids = set(chain.from_iterable(map(_search_titles, titles, works, strict=True)))
    main_titles, ids_by_title = {work.main_title for work in works}, defaultdict(list)
    for batch in batched(sorted(matching_ids), BATCH_SIZE):
        for pk, title in Resource.objects.available().filter(pk__in=batch).order_by("pk").values_list("pk", "title"):
            if (main_title := extract_main_title(title)) in main_titles:
                ids_by_title[main_title].append(pk)
    candidate_ids = [pk for ids in ids_by_title.values() for pk in ids[-MAX_CANDIDATES_PER_TITLE:]]
    candidates = defaultdict(list)
    for batch in batched(candidate_ids, BATCH_SIZE):
        for row in Resource.objects.filter(pk__in=batch).values("id", *FINGERPRINT_FIELDS):
            work = WorkFingerprint.from_values(row)
            candidates[work.main_title].append((row["id"], work))
    return candidates
