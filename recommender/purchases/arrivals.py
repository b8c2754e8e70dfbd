"""Detection of suggested works in the catalogue, however they got there."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import batched

from django.db import transaction
from django.db.models import Min, QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.notices import notify_users
from jobs.translation import gettext as _
from library.duplicates.comparison import FINGERPRINT_FIELDS, WorkFingerprint
from library.models.resources import Resource
from library.templatetags.resources import shorten_text
from recommender.interests.clustering import lock_users
from recommender.models.purchases import PurchaseSuggestion
from recommender.purchases.matching import build_fingerprint, is_fulfilled_by

COMMIT_DELAY_TOLERANCE = timedelta(minutes=5)
"""A resource's `changed` time precedes the commit that makes it visible, so consecutive scans overlap by this."""
MAX_NOTICE_TITLE_LENGTH = 150
BATCH_SIZE = 500


def get_suggestion_url(suggestion: PurchaseSuggestion) -> str:
    return reverse("purchases", fragment=f"suggestion-{suggestion.pk}")


def announce_arrivals() -> None:
    """Mark the suggestions that a recently changed resource fulfils as arrived, and notify their users once."""
    start_time = timezone.now()
    suggestions = PurchaseSuggestion.objects.exclude(status=PurchaseSuggestion.Status.ARRIVED)
    if not (last_scan_time := suggestions.aggregate(time=Min("checked"))["time"]):
        return
    resources = Resource.objects.available().filter(changed__gte=last_scan_time - COMMIT_DELAY_TOLERANCE)
    if not resources.exists():
        return
    for suggestion, resource_id in _match_resources(suggestions, resources).items():
        _announce_arrival(suggestion, resource_id)
    for batch in batched((suggestion.pk for suggestion in suggestions), BATCH_SIZE):
        PurchaseSuggestion.objects.filter(pk__in=batch).update(checked=start_time)


def _match_resources(
    suggestions: Iterable[PurchaseSuggestion], resources: QuerySet[Resource]
) -> dict[PurchaseSuggestion, int]:
    """Return a resource id for each of `suggestions` that one of `resources` fulfils."""
    candidates_by_key = defaultdict(list)
    for suggestion in suggestions:
        suggested = build_fingerprint(suggestion)
        for blocking_key in suggested.generate_blocking_keys():
            candidates_by_key[blocking_key].append((suggestion, suggested))
    resource_ids: dict[PurchaseSuggestion, int] = {}
    for row in resources.values("id", "created", *FINGERPRINT_FIELDS).iterator():
        held = WorkFingerprint.from_values(row)
        for blocking_key in (*held.generate_blocking_keys(), ("title", held.title)):
            for suggestion, suggested in candidates_by_key.get(blocking_key, ()):
                is_known_match = suggestion.despite_match and row["created"] <= suggestion.created
                if not is_known_match and is_fulfilled_by(suggested, held):
                    resource_ids.setdefault(suggestion, row["id"])
    return resource_ids


@transaction.atomic
def _announce_arrival(suggestion: PurchaseSuggestion, resource_id: int) -> None:
    lock_users([suggestion.person_id])
    arrived = PurchaseSuggestion.Status.ARRIVED
    resource = Resource.objects.filter(pk=resource_id).first()
    pending_suggestion = PurchaseSuggestion.objects.filter(pk=suggestion.pk).exclude(status=arrived)
    if resource and pending_suggestion.update(status=arrived, resource=resource):
        title = shorten_text(resource.title, MAX_NOTICE_TITLE_LENGTH)
        text = _("“%(title)s”, which matches your purchase suggestion, is now in the catalogue.") % {"title": title}
        notify_users([suggestion.person], text, get_suggestion_url(suggestion))
