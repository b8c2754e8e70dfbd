"""The importer's storage backends: the database, or a temporary overlay for a dry run."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from library.batch_writes import save_resources
from library.importing.holdings import HoldingIndex, HoldingRow
from library.importing.matching import AliasRow, ResourceIndex
from library.importing.updating import STATE_FIELDS, get_state
from library.models.imports import UNNAMED_ORIGIN, Holding
from library.models.resources import Alias, Discipline, Resource
from library.search.index import index_resources

type BatchIndexes = tuple[ResourceIndex, HoldingIndex]
IN_JSON_ARRAY = "IN (SELECT value FROM json_each(?))"


class DatabaseStore:
    @contextmanager
    def begin_batch(self, keys: Collection[str], dois: Collection[str]) -> Iterator[BatchIndexes]:
        """Open a transaction, and yield the resources that match `keys` or `dois`, locked, and their holdings."""
        with transaction.atomic():
            # Missing rows cannot be locked, so concurrent imports serialize on a row that always exists.
            Discipline.objects.select_for_update(no_key=True).order_by("slug").first()
            index = ResourceIndex(Resource.objects.select_for_update(no_key=True), keys, dois)
            yield index, HoldingIndex({*keys, *index.keys})

    def save_batch(
        self, resources: Sequence[Resource], aliases: Sequence[AliasRow], holdings: Sequence[HoldingRow]
    ) -> None:
        save_resources(resources)
        aliased_resources = Resource.objects.filter(key__in=[alias.resource_key for alias in aliases])
        ids_by_key = dict(aliased_resources.values_list("key", "pk"))
        Alias.objects.bulk_create(
            Alias(key=key, resource_id=ids_by_key[resource_key], record_key=record_key)
            for key, resource_key, record_key in aliases
        )
        index_resources(resources)
        deleted_keys = [key for key, _origin, withdrawal in holdings if withdrawal is None]
        Holding.objects.filter(origin=UNNAMED_ORIGIN, key__in=deleted_keys).delete()
        Holding.objects.bulk_create(
            (Holding(key=key, origin=origin, withdrawal=state) for key, origin, state in holdings if state is not None),
            update_conflicts=True,
            unique_fields=["key", "origin"],
            update_fields=["withdrawal", "seen"],
        )


class DryRunStore:
    """Writes to a temporary SQLite database, so that later batches see earlier ones and the catalogue is unchanged."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("")
        self._connection.executescript("""
            CREATE TABLE pending (key TEXT PRIMARY KEY, doi, state);
            CREATE INDEX doi ON pending (doi);
            CREATE TABLE alias (key TEXT PRIMARY KEY, resource_key TEXT, record_key);
            CREATE INDEX resource_key ON alias (resource_key);
            CREATE TABLE holding (key TEXT, origin TEXT, withdrawal, PRIMARY KEY (key, origin));
        """)

    @contextmanager
    def begin_batch(self, keys: Collection[str], dois: Collection[str]) -> Iterator[BatchIndexes]:
        """Yield the resources that match `keys` or `dois` and their holdings, overlaid with earlier batches."""
        keys = {*keys, *(row[1] for row in self._select_rows("alias", "key", keys))}
        index = ResourceIndex(Resource.objects.all(), keys, dois)
        query = f"SELECT key, state FROM pending WHERE key {IN_JSON_ARRAY} OR doi {IN_JSON_ARRAY} ORDER BY rowid"
        for key, state in self._connection.execute(query, (json.dumps([*keys, *index.keys]), json.dumps([*dois]))):
            index.add_resource(Resource(key=key, **dict(zip(STATE_FIELDS, json.loads(state), strict=True))))
        for row in self._select_rows("alias", "resource_key", index.keys):
            index.add_alias(AliasRow(*row))
        holdings = HoldingIndex({*keys, *index.keys})
        holdings.load_rows(self._select_rows("holding", "key", index.keys))
        yield index, holdings

    def save_batch(
        self, resources: Sequence[Resource], aliases: Sequence[AliasRow], holdings: Sequence[HoldingRow]
    ) -> None:
        rows = ((resource.key, resource.doi, json.dumps(get_state(resource))) for resource in resources)
        self._connection.executemany("REPLACE INTO pending VALUES (?, ?, ?)", rows)
        self._connection.executemany("REPLACE INTO alias VALUES (?, ?, ?)", aliases)
        self._connection.executemany("REPLACE INTO holding VALUES (?, ?, ?)", holdings)

    def close(self) -> None:
        self._connection.close()

    def _select_rows(self, table: str, column: str, values: Collection[str]) -> list[Any]:
        query = f"SELECT * FROM {table} WHERE {column} {IN_JSON_ARRAY}"
        return self._connection.execute(query, [json.dumps([*values])]).fetchall()
