"""Storage of collaborator suggestions, for one user or for all."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import batched, chain

from django.db import transaction
from django.db.models import Q, QuerySet

from jobs.queue import ProgressCallback, ignore_progress
from recommender.collaborators.affinities import AffinityIndex, SuggestionRow
from recommender.collaborators.config import MATCHING_CONFIG
from recommender.collaborators.participants import filter_participant_ids, get_participants
from recommender.collaborators.user_embeddings import (
    is_embedding_matched,
    load_embeddings,
    mark_as_matched,
    refresh_embeddings,
)
from recommender.models.collaborators import Contact, Suggestion

WRITE_BATCH_SIZE = 25
"""Users per transaction. It is small because, on SQLite, every other write waits for the transaction."""


def update_user_suggestions(user_id: int) -> bool:
    """Replace the suggestions for and of `user_id`. Return whether `update_all_suggestions` needs to run too.

    An embedding is coarse, so most saves leave it unchanged, and nobody else is loaded.
    """
    if is_embedding_matched(user_id):
        return False
    user_ids = _load_participant_ids()
    if user_id not in user_ids:
        return False
    embeddings, needs_full_update = load_embeddings(user_ids, user_id)
    index, hidden_count = AffinityIndex(user_ids, embeddings), _count_hidden_contacts()[user_id]
    affinities = index.compute_user_affinities(user_id)
    previous_recipients = Suggestion.objects.filter(other=user_id).values_list("person", flat=True)
    recipient_ids = {
        *affinities.select_top_users(user_id, MATCHING_CONFIG.reverse_oversampling, hidden_count),
        *set(previous_recipients).intersection(user_ids),
    }
    other_ids = affinities.select_top_users(user_id, MATCHING_CONFIG.oversampling, hidden_count)
    rows = affinities.build_rows(user_id, other_ids) + [
        row._replace(person_id=row.other_id, other_id=user_id) for row in affinities.build_rows(user_id, recipient_ids)
    ]
    _replace_suggestions(Suggestion.objects.filter(Q(person=user_id) | Q(other=user_id)), rows)
    mark_as_matched([user_id])
    return needs_full_update


def update_all_suggestions(progress: ProgressCallback = ignore_progress) -> None:
    """Recompute the embeddings and suggestions of all participants, and write the suggestions that differ."""
    user_ids, hidden_counts = _load_participant_ids(), _count_hidden_contacts()
    index, processed_count = AffinityIndex(user_ids, refresh_embeddings(user_ids)), 0
    for batch in batched(index.iterate_user_affinities(), WRITE_BATCH_SIZE, strict=False):
        rows_by_user = {}
        for user_id, affinities in batch:
            other_ids = affinities.select_top_users(user_id, MATCHING_CONFIG.oversampling, hidden_counts[user_id])
            rows_by_user[user_id] = set(affinities.build_rows(user_id, other_ids))
        stored_rows = _load_rows_by_user(rows_by_user)
        if changed_ids := [user_id for user_id, rows in rows_by_user.items() if rows != stored_rows[user_id]]:
            new_rows = [row for user_id in changed_ids for row in rows_by_user[user_id]]
            _replace_suggestions(Suggestion.objects.filter(person__in=changed_ids), new_rows)
        mark_as_matched(list(rows_by_user))
        processed_count += len(batch)
        progress(processed_count, len(user_ids))


def _load_participant_ids() -> list[int]:
    return list(get_participants().order_by("pk").values_list("pk", flat=True))


def _count_hidden_contacts() -> Counter[int]:
    """Return, by user id, the number of contacts that are hidden in either direction."""
    return Counter(chain.from_iterable(Contact.objects.filter(hidden=True).values_list("person", "other")))


def _load_rows_by_user(user_ids: Collection[int]) -> defaultdict[int, set[tuple[object, ...]]]:
    rows_by_user = defaultdict[int, set[tuple[object, ...]]](set)
    for row in Suggestion.objects.filter(person__in=list(user_ids)).values_list(*SuggestionRow._fields):
        rows_by_user[row[0]].add(row)
    return rows_by_user


@transaction.atomic
def _replace_suggestions(old_suggestions: QuerySet[Suggestion], new_rows: Collection[SuggestionRow]) -> None:
    """Delete `old_suggestions`, and insert those of `new_rows` in which both users still take part."""
    participant_ids = filter_participant_ids({user_id for row in new_rows for user_id in (row.person_id, row.other_id)})
    old_suggestions.delete()
    suggestions = (Suggestion(**row._asdict()) for row in new_rows if {row.person_id, row.other_id} <= participant_ids)
    Suggestion.objects.bulk_create(suggestions, ignore_conflicts=True)
