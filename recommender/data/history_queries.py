"""The queries for the parts of users' histories other than feedback."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from accounts.models.people import Person
from jobs.prepared_queries import PreparedQuery
from library.lookups import InArray
from recommender.models.comparisons import Comparison
from recommender.models.interests import Interest, Topic

MIN_FIXED_TOPICS = 10


@PreparedQuery
def fetch_comparisons(person_ids: Sequence[int]) -> QuerySet[Comparison, Any]:
    comparisons = Comparison.objects.filter_answered().filter(InArray("person", person_ids)).order_by("pk")
    return comparisons.values_list("person", "resource_ids", "judgements", "dominance")


@PreparedQuery
def fetch_interests(person_ids: Sequence[int]) -> QuerySet[Interest]:
    return Interest.objects.filter(InArray("person", person_ids)).order_by("pk")


@PreparedQuery
def fetch_topics(person_ids: Sequence[int], max_count: int) -> QuerySet[Topic]:
    """Return up to `max_count` topics per user, oldest first. Typed ones take precedence, then publications.

    Each fixed interest adds its latest MIN_FIXED_TOPICS, as clustering would delete one that had no loaded member.
    """
    order = ("-typed", F("publication").desc(nulls_last=True), "-pk")
    topics = Topic.objects.filter(InArray("person", person_ids)).alias(
        topic_rank=Window(RowNumber(), partition_by=F("person"), order_by=order),
        rank_in_interest=Window(RowNumber(), partition_by=F("interest"), order_by=order),
    )
    is_fixed = Q(interest__named=True) | Q(interest__arranged=True)
    is_loaded = Q(topic_rank__lte=max_count) | (is_fixed & Q(rank_in_interest__lte=MIN_FIXED_TOPICS))
    return topics.filter(is_loaded).order_by("pk")


@PreparedQuery
def fetch_declarations(person_ids: Sequence[int]) -> QuerySet[Person, Any]:
    """Return each user's profile corrections and publications. One join loads both, which saves a query."""
    publication_fields = ("publications__resource", "publications__confirmed", "publications__editions__resource")
    users = Person.objects.filter(InArray("pk", person_ids)).order_by("publications__pk")
    return users.values_list("pk", "profile__corrections", *publication_fields)
