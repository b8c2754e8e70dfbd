"""Listing, renaming, muting and removing a user's interests."""

from collections.abc import Collection, Sequence
from copy import copy

from django.db import transaction
from django.utils import timezone

from accounts.models.people import Person
from library.models.resources import Resource, load_resources_by_id
from recommender.changes import notify_history_changed
from recommender.data.history_queries import fetch_interests
from recommender.data.user_history import UserHistory
from recommender.interests.clustering import EXAMPLE_COUNT, Member, lock_users, update_interests
from recommender.interests.topics import normalize_text
from recommender.models.interests import MAX_NAME_LENGTH, Interest, Topic


def list_interests(user: Person, history: UserHistory | None = None, *, with_examples: bool = True) -> list[Interest]:
    """Return copies of `user`'s interests with `examples` and `size` set: active ones largest first, then muted ones.

    This only reads the stored clustering. Pass `history` if it is already loaded.
    """
    history = history or UserHistory.load(user.pk)
    members_by_interest = {interest: get_members(interest, history) for interest in history.interests}
    members = {row: row_members for row, row_members in members_by_interest.items() if row_members and not row.removed}
    interests = sorted(members, key=lambda interest: (interest.muted, -len(members[interest]), interest.pk))
    example_ids = {
        interest: [member for member in members[interest][:EXAMPLE_COUNT] if isinstance(member, int)]
        for interest in interests
        if with_examples
    }
    resources = load_resources_by_id([pk for ids in example_ids.values() for pk in ids])
    annotated_interests = list(map(copy, interests))
    for interest in annotated_interests:
        interest.examples = [resources[pk] for pk in example_ids.get(interest, ()) if pk in resources]
        interest.size = len(members[interest])
    return annotated_interests


@transaction.atomic
def update_interest(
    interest: Interest, *, name: str = "", muted: bool | None = None, removed: bool | None = None
) -> Interest:
    """Store whichever of `name`, `muted` and `removed` are given, and return a copy of `interest` that has them.

    The saves of a muted or removed interest stay in the user's library, but affect neither their profile nor their
    lists, from which the resources that match the interest are excluded.
    """
    values: dict[str, object] = {}
    if name := normalize_name(name):
        values |= {"name": name, "named": True}
    if muted is not None:
        values["muted"] = muted
    if removed is not None:
        values["removed"] = timezone.now() if removed else None
    lock_users([interest.person_id])
    Interest.objects.filter(pk=interest.pk).update(**values)
    update_interests([interest.person_id])
    notify_history_changed(interest.person)
    updated_interest = Interest.objects.filter(pk=interest.pk).first() or copy(interest)
    vars(updated_interest).update(values)
    return updated_interest


def reactivate_interests(user: Person, resource_id: int) -> None:
    """Unmute and restore the interests of `user` that contain `resource_id`. Call `update_interests` afterwards."""
    lock_users([user.pk])
    inactive_interests = (interest for interest in fetch_interests([user.pk]) if not interest.is_active)
    if interest_ids := [interest.pk for interest in inactive_interests if resource_id in interest.resource_ids]:
        user.interests.filter(pk__in=interest_ids).update(muted=False, removed=None)


@transaction.atomic
def pin_interest_names(user: Person, interest_ids: Collection[int]) -> None:
    """Mark `interest_ids` as named by `user`, so that clustering neither renames nor splits them."""
    if interest_ids:
        lock_users([user.pk])
        user.interests.filter(pk__in=interest_ids).exclude(name="").update(named=True)
        update_interests([user.pk])
        notify_history_changed(user)


def get_members(interest: Interest, history: UserHistory) -> list[Member]:
    """Return the stored members of `interest` that `history` still has: resource ids in stored order, then topics."""
    topics = [topic for topic in history.topics if topic.interest_id == interest.pk]
    return [*history.select_liked_ids(interest.resource_ids).tolist(), *topics]


def load_members(members: Sequence[Member]) -> list[Resource | Topic]:
    """Return `members` with each resource id replaced by its resource."""
    resources = load_resources_by_id([member for member in members if isinstance(member, int)])
    return [resources[member] if isinstance(member, int) else member for member in members]


def normalize_name(name: str) -> str:
    return normalize_text(name)[:MAX_NAME_LENGTH]
