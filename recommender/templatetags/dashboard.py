from typing import Any

from django import template

from library.models.duplicates import Duplicate
from library.models.imports import Import, Source

register = template.Library()

RECENT_IMPORT_COUNT = 5


@register.simple_tag
def get_dashboard() -> dict[str, Any]:
    """Return the statistics shown on the admin home page."""
    from recommender.dashboard import counts  # Imports numpy. Django loads every tag library for its system checks.

    collection_counts, is_outdated = counts.get_collection_counts()
    shares = counts.compute_discipline_shares(collection_counts.discipline_counts)
    return {
        "resource_count": collection_counts.resource_count,
        "untagged_count": collection_counts.untagged_count,
        "suggested_count": collection_counts.suggested_count,
        "is_recounting": is_outdated,
        "discipline_shares": shares,
        "is_demand_counted": counts.DEMAND_ARTIFACT.load() is not None,
        "max_percent": max(max(share.collection_percent, share.demand_percent) for share in shares),
        "min_reader_count": counts.MIN_READER_COUNT,
        "duplicate_count": Duplicate.objects.pending().count(),
        "recent_imports": Import.objects.filter(started=True)[:RECENT_IMPORT_COUNT],
        "failing_sources": Source.objects.exclude(failure=""),
    }
