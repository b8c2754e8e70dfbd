"""The bulk upsert of imported feedback."""

from collections.abc import Iterable
from itertools import batched, chain
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from recommender.models.feedback import MIN_POSITIVE_RATING

ROWS_PER_STATEMENT = 1000

HAS_LATER_DATE = "excluded.date IS NOT NULL AND COALESCE(excluded.date > f.date, TRUE)"
HAS_NEW_RATING = f"""
    excluded.rating IS NOT NULL AND NOT f.rated_here AND NOT f.confirmed
    AND NOT (f.dismissed AND excluded.rating >= {MIN_POSITIVE_RATING})
    AND (f.rating IS NULL OR (excluded.rating <> f.rating AND COALESCE(excluded.date >= f.date, TRUE)))
"""
# An import never overwrites what a user set or cleared on the site, and a save keeps its `changed` time.
# The ORM cannot express a conditional upsert.
UPSERT_SQL = f"""
    INSERT INTO recommender_feedback AS f
        (person_id, resource_id, rating, count, date, saved, dismissed, on_file, imported, changed)
    SELECT id, column2, CAST(column3 AS integer), column4, DATE(column5), column6, column7, column8,
        column8 AND use_imported, column9
    FROM (VALUES {{rows}}) AS incoming CROSS JOIN accounts_person WHERE id = column1
    ON CONFLICT (person_id, resource_id) DO UPDATE SET
        rating = CASE WHEN {HAS_NEW_RATING} THEN excluded.rating ELSE f.rating END,
        count = CASE WHEN excluded.count > f.count THEN excluded.count ELSE f.count END,
        date = CASE WHEN {HAS_LATER_DATE} THEN excluded.date ELSE f.date END,
        on_file = f.on_file OR excluded.on_file,
        imported = f.imported OR (excluded.imported AND NOT f.declined),
        changed = CASE WHEN f.saved AND NOT ({HAS_NEW_RATING}) THEN f.changed ELSE %s END
    WHERE ({HAS_NEW_RATING}) OR ({HAS_LATER_DATE}) OR excluded.count > f.count OR (excluded.on_file AND NOT f.on_file)
"""


class UpsertRow(NamedTuple):
    """The parameters column1 to column9 of `UPSERT_SQL`."""

    user_id: int
    resource_id: int
    rating: int | None
    use_count: int
    date: str | None
    """Adapted for the database backend."""
    saved: bool
    dismissed: bool
    on_file: bool
    changed: str | None
    """Adapted for the database backend. It applies only to a new row."""


def upsert_feedback(rows: Iterable[UpsertRow]) -> None:
    """Write `rows` in multi-row statements, because PostgreSQL would plan a single-row statement once per row."""
    timestamp = connection.ops.adapt_datetimefield_value(timezone.now())
    placeholders = f"({', '.join(['%s'] * len(UpsertRow._fields))})"
    with connection.cursor() as cursor:
        for batch in batched(rows, ROWS_PER_STATEMENT):
            sql = UPSERT_SQL.format(rows=", ".join([placeholders] * len(batch)))
            cursor.execute(sql, [*chain.from_iterable(batch), timestamp])
