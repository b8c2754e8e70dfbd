"""Saving, dismissing and rating resources."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import transaction
from django.db.models import Case, QuerySet, When
from django.utils import timezone

from accounts.models.people import Person
from jobs.prepared_queries import PreparedQuery
from library.lookups import InArray
from library.models.resources import Resource
from library.search.filtering import select_matching_ids
from recommender.changes import notify_history_changed
from recommender.interests.clustering import lock_users, update_interests
from recommender.interests.service import reactivate_interests
from recommender.models.feedback import SHELF_FILTERS, Feedback, is_positive_rating
from recommender.models.usage import Surface
from recommender.usage.saves import record_save


@transaction.atomic
def save_feedback(user: Person, resource: Resource, *, via: Surface | None = None, **changes: Any) -> Feedback:
    """Apply validated `changes` to the feedback of `user` on `resource`, and return the row.

    The keys are any of `saved`, `dismissed`, `imported`, `rating`, `confirmed` and `CRITERIA`. Liking a resource of a
    muted or removed interest reactivates that interest. A save or a positive rating clears a dismissal, and vice versa.
    `via` is the surface that recommended `resource`, for which a new save is counted.
    """
    lock_users([user.pk])
    feedback, _ = Feedback.objects.select_for_update().get_or_create(person=user, resource=resource)
    feedback.resource = resource
    is_new_save = changes.get("saved") and not feedback.saved
    had_save_or_rating = _has_save_or_rating(feedback)
    was_saved_or_dismissed = feedback.saved or feedback.dismissed
    if changes.get("dismissed") and is_positive_rating(changes.get("rating", feedback.rating)):
        changes = changes | {"rating": None}
    is_liked = changes.get("saved") or is_positive_rating(changes.get("rating"))
    if "rating" in changes:
        feedback.rated_here = True
        feedback.confirmed &= changes["rating"] == feedback.rating
    if "imported" in changes:
        feedback.declined = not changes["imported"]
    elif "saved" in changes and changes["saved"] != feedback.saved:
        feedback.declined = not changes["saved"]
    feedback.saved &= not changes.get("dismissed")
    feedback.dismissed &= not is_liked
    for field_name, value in changes.items():
        setattr(feedback, field_name, value)
    feedback.retracted |= was_saved_or_dismissed and not (feedback.saved or feedback.dismissed)
    feedback.imported = feedback.on_file and not feedback.declined and user.use_imported
    feedback.changed = timezone.now()
    feedback.save()
    if via and is_new_save:
        record_save(feedback, via)
    if is_liked or changes.get("imported"):
        reactivate_interests(user, resource.pk)
    if had_save_or_rating or _has_save_or_rating(feedback):
        update_interests([user.pk])
    notify_history_changed(user)
    return feedback


def _has_save_or_rating(feedback: Feedback) -> bool:
    return feedback.saved or feedback.imported or feedback.rating is not None


@transaction.atomic
def set_use_imported(user: Person, enabled: bool) -> None:
    """Set whether the imported loans and downloads of `user` count as feedback."""
    user.update(use_imported=enabled)
    change_time = Case(When(saved=True, then="changed"), default=timezone.now())
    user.feedback.filter(on_file=True, declined=False).update(imported=enabled, changed=change_time)
    update_interests([user.pk])
    notify_history_changed(user)


def get_feedback_by_resource(user: Person | None, resources: Iterable[Resource]) -> dict[int, Feedback]:
    """Return the feedback of `user` on `resources`, by resource id. A visitor, None, has none."""
    if user is None:
        return {}
    rows = _fetch_feedback(user.pk, [resource.pk for resource in resources])
    return {feedback.resource_id: feedback for feedback in rows}


@PreparedQuery
def _fetch_feedback(person_id: int, resource_ids: Collection[int]) -> QuerySet[Feedback]:
    return Feedback.objects.filter(InArray("resource", resource_ids), person=person_id)


def get_shelf_feedback(user: Person, shelf: str, query: str = "") -> QuerySet[Feedback]:
    """Return the feedback of `user` on `shelf` whose resources match `query`, most recently changed first."""
    rows = user.feedback.filter(SHELF_FILTERS[shelf]).select_related("resource").order_by("-changed", "-pk")
    if query.strip():
        matching_ids = select_matching_ids(rows.order_by().values_list("resource", flat=True), query)
        rows = rows.filter(InArray("resource", matching_ids))
    return rows


def count_feedback_by_shelf(user: Person) -> dict[str, int]:
    """Return the number of rows on each shelf. Each has its own index, which one aggregate could not use."""
    return {shelf: user.feedback.filter(condition).count() for shelf, condition in SHELF_FILTERS.items()}
