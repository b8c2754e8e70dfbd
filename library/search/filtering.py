"""Filters by words, through the full-text table. It is written with each resource, so it is never out of date."""

from collections.abc import Iterable

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from jobs.prepared_queries import PreparedQuery
from library.models.resources import Alias, Resource
from library.search.dialects import get_dialect
from library.search.documents import MAX_TITLE_LENGTH, compute_exact_token, tokenize_text
from library.search.filter_queries import MAX_PHRASE_TOKENS, FilterQuery, parse_filter_query


def filter_by_query(resources: QuerySet[Resource], query: str) -> QuerySet[Resource]:
    """Return the subset of `resources` that has the words of `query`, or has it as an alias, preserving their order."""
    if not query.strip():
        return resources
    exact_matches = filter_matches(resources, parsed_query := parse_filter_query(query))
    if alias_ids := find_ids_by_alias(query):
        exact_matches |= resources.filter(pk__in=alias_ids)
    return exact_matches if exact_matches.exists() else filter_matches(resources, parsed_query.to_relaxed())


def select_matching_ids(resource_ids: Iterable[int], query: str) -> set[int]:
    """Like `filter_by_query`, for ids. PostgreSQL can join a long list of them to the matches in quadratic time."""
    candidate_ids, parsed_query = set(resource_ids), parse_filter_query(query)
    exact_ids = candidate_ids.intersection([*find_matching_ids(parsed_query), *find_ids_by_alias(query)])
    return exact_ids or candidate_ids.intersection(find_matching_ids(parsed_query.to_relaxed()))


def filter_by_identifier(resources: QuerySet[Resource], identifier: str) -> QuerySet[Resource]:
    """Return the subset of `resources` with an identifier or a title that equals `identifier`, punctuation aside."""
    return filter_matches(resources, FilterQuery(compute_exact_token(identifier)))


def find_ids_by_alias(text: str) -> list[int]:
    """Return the ids of the resources that have the alias `text`, such as the key of a merged resource."""
    key = text.encode(errors="replace").decode().replace("\0", "").strip()
    return [resource_id for (resource_id,) in _fetch_aliased_ids(key)]


@PreparedQuery
def _fetch_aliased_ids(key: str) -> QuerySet[Alias, tuple[int]]:
    return Alias.objects.filter(key=key).values_list("resource")


def find_matching_ids(query: FilterQuery) -> list[int]:
    """Return the ids of all resources that match `query`, in no particular order."""
    dialect = get_dialect()
    with connection.cursor() as cursor:
        cursor.execute(dialect.select_matches_sql, [dialect.build_expression(query)])
        return [pk for (pk,) in cursor.fetchall()]


def find_ids_by_titles(titles: Iterable[str]) -> set[int]:
    """Return the ids of the resources whose title or main title equals one of `titles`, or has it as a phrase."""
    titles = {title[:MAX_TITLE_LENGTH] for title in titles if title}
    phrases = {tuple(tokenize_text(title)[:MAX_PHRASE_TOKENS]) for title in titles}
    long_phrases = tuple(phrase for phrase in phrases if len(phrase) > 1)
    exact_query = FilterQuery.from_exact_tokens([compute_exact_token(title) for title in titles])
    phrase_query = exact_query._replace(phrases=long_phrases, title_only=True)
    return {*find_matching_ids(exact_query), *find_matching_ids(phrase_query)} if titles else set()


def find_candidate_ids(text: str, resources: QuerySet[Resource], limit: int) -> list[int]:
    """Return up to `limit` ids of available `resources` that match `text`, closest kind of match and newest first."""
    strict_query = parse_filter_query(text)
    relaxed_query = strict_query.to_relaxed()
    alias_matches = resources.filter(pk__in=find_ids_by_alias(text), withdrawn=False)
    resource_ids = dict.fromkeys(alias_matches.values_list("pk", flat=True))
    for query in (
        FilterQuery(strict_query.exact_token),
        strict_query._replace(title_only=True),
        relaxed_query,
        relaxed_query._replace(match_all=False),
    ):
        if len(resource_ids) < limit:
            matches = filter_matches(resources.filter(withdrawn=False), query)
            resource_ids |= dict.fromkeys(matches.order_by("-pk").values_list("pk", flat=True)[:limit])
    return list(resource_ids)[:limit]


def filter_matches(resources: QuerySet[Resource], query: FilterQuery) -> QuerySet[Resource]:
    dialect = get_dialect()
    return resources.filter(pk__in=RawSQL(dialect.select_matches_sql, [dialect.build_expression(query)]))
