"""Pagination of feedback from a cursor. An offset would skip a row for each one that left the previous page."""

from datetime import UTC, datetime

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet

from recommender.forms.filters import MAX_PAGE_NUMBER
from recommender.models.feedback import Feedback


def encode_cursor(row: Feedback) -> str:
    return f"{row.pk}_{row.changed.isoformat()}"


def get_feedback_page(rows: QuerySet[Feedback], page_size: int, number: str | None, cursor: str) -> Page[Feedback]:
    """Return page `number` of `rows`, which are in descending order of (`changed`, `pk`).

    The page starts after `cursor` if that is valid and any row follows it, and otherwise at the usual offset.
    """
    paginator = Paginator(rows, page_size)
    try:
        pk, timestamp = cursor.split("_")
        changed, page_number = datetime.fromisoformat(timestamp).astimezone(UTC), int(number or "")
        if not 1 < page_number <= MAX_PAGE_NUMBER:
            return paginator.get_page(number)
        remaining_rows = rows.filter(Q(changed__lt=changed) | Q(changed=changed, pk__lt=int(pk)))
        remaining_count = remaining_rows.count()
    except ValueError, OverflowError:
        remaining_count = 0
    if not remaining_count:
        return paginator.get_page(number)
    paginator.count = (page_number - 1) * page_size + remaining_count
    return Page(remaining_rows[:page_size], page_number, paginator)
