"""Writes to the full-text index."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import batched
from operator import attrgetter
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from library.models.resources import Resource
from library.search.dialects import get_dialect
from library.search.documents import INDEXED_FIELDS, build_document

INDEX_VERSION = 3
BATCH_SIZE = 500

_get_indexed_values = attrgetter(*INDEXED_FIELDS)


def index_resources(resources: Iterable[Resource]) -> None:
    """Insert or replace the index rows of `resources`. Bulk writes send no `post_save`, so they must call this."""
    dialect = get_dialect()
    rows: list[list[Any]] = [
        [
            resource.id,
            _compute_digest(_get_indexed_values(resource)),
            *dialect.serialize_document(build_document(resource)),
        ]
        for resource in resources
    ]
    with connection.cursor() as cursor:
        cursor.executemany(dialect.upsert_sql, rows)


def index_saved_resource(instance: Resource, raw: bool = False, **kwargs: Any) -> None:
    """Index `instance` on `post_save`, in the transaction of `Resource.save`. Deserialized (`raw`) rows are skipped."""
    if not raw:
        index_resources([instance])


def repair_index(resource_ids: Sequence[int] | None = None) -> None:
    """Reindex the resources whose digest differs and delete orphaned rows, among `resource_ids` or else all."""
    if resource_ids is None:
        _repair_rows(Resource.objects.all(), "TRUE")
    for batch in batched(resource_ids or (), BATCH_SIZE):
        condition = f"{get_dialect().id_column} IN ({', '.join(f'{pk:d}' for pk in batch)})"
        _repair_rows(Resource.objects.filter(pk__in=batch), condition)


def _repair_rows(resources: QuerySet[Resource], sql_condition: str) -> None:
    """Repair the index rows of `resources`, which are those that `sql_condition` selects."""
    dialect = get_dialect()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {dialect.id_column}, digest FROM library_search WHERE {sql_condition}")
        stored_digests = dict(cursor.fetchall())
        rows = resources.values_list("pk", *INDEXED_FIELDS).iterator()
        stale_ids = [pk for pk, *values in rows if stored_digests.pop(pk, None) != _compute_digest(values)]
        cursor.executemany(
            f"DELETE FROM library_search WHERE {dialect.id_column} = %s", [[pk] for pk in stored_digests]
        )
    for batch in batched(stale_ids, BATCH_SIZE):
        with transaction.atomic():
            stale_resources = Resource.objects.filter(pk__in=batch).order_by("pk")
            index_resources(stale_resources.select_for_update(no_key=True).only(*INDEXED_FIELDS))


def _compute_digest(values: Iterable[Any]) -> int:
    """Return a checksum of `values`, seeded with INDEX_VERSION so that a new version invalidates every row."""
    return zlib.crc32("\n".join([f"{value}" for value in values]).encode(), INDEX_VERSION)
