"""Batch inserts and updates of resources in raw SQL.

For rows this wide, the ORM takes far longer to compile the SQL than the database takes to run it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import batched, chain, compress
from operator import itemgetter
from typing import Any

from django.db import DatabaseError, connection, models
from django.db.models.base import ModelState
from django.utils import timezone

from library.models.resources import Resource

FIELDS = {field.name: field for field in Resource._meta.concrete_fields if not field.primary_key}
TABLE = Resource._meta.db_table
INSERT_BATCH_SIZE = 250
DEFAULT_PRAGMAS = {"cache_size": -2000, "wal_autocheckpoint": 1000, "temp_store": 0}
BULK_PRAGMAS = {"cache_size": -128_000, "wal_autocheckpoint": 15_000, "temp_store": 2}
"""By default, SQLite rereads and checkpoints the indexes' pages for each batch, and journals each update in a file."""
_DEFAULT_ATTRIBUTES = vars(Resource())
_LIST_FIELD_NAMES = [name for name, field in FIELDS.items() if field.default is list]


@contextmanager
def tune_for_bulk_writes() -> Iterator[None]:
    """Apply BULK_PRAGMAS to SQLite. Inside a transaction it does nothing, as `temp_store` cannot change there."""
    is_tunable = connection.vendor == "sqlite" and not connection.in_atomic_block
    _set_pragmas(BULK_PRAGMAS if is_tunable else {})
    try:
        yield
    finally:
        with suppress(DatabaseError):  # An error of the writes is the one to report.
            _set_pragmas(DEFAULT_PRAGMAS if is_tunable else {})


def build_resource(key: str) -> Resource:
    """Return the equivalent of `Resource(key=key)`, whose constructor costs as much as parsing a record."""
    resource = Resource.__new__(Resource)
    resource.__dict__ = attributes = _DEFAULT_ATTRIBUTES.copy()
    attributes["key"], attributes["_state"] = key, ModelState()
    for name in _LIST_FIELD_NAMES:
        attributes[name] = []
    return resource


def save_resources(resources: Sequence[Resource]) -> None:
    """Update the `resources` that have a primary key, and insert the others. Set `id`, `created` and `changed`."""
    now, stored_resources, new_resources = timezone.now(), [], []
    for resource in resources:
        resource.changed = now
        if resource.id:
            stored_resources.append(resource)
        else:
            resource.created = now
            new_resources.append(resource)
    update_resources(stored_resources, list(FIELDS))
    for batch in batched(new_resources, INSERT_BATCH_SIZE):
        _insert_resources(batch)


def update_resources(resources: Iterable[Resource], field_names: Sequence[str]) -> None:
    """Write the fields `field_names` of `resources`. The caller must hold their row locks."""
    assignments = ", ".join(f'"{name}" = %s' for name in field_names)
    with connection.cursor() as cursor:
        rows = list(zip(*_build_columns(resources, [*field_names, "id"]), strict=True))
        cursor.executemany(f"UPDATE {TABLE} SET {assignments} WHERE id = %s", rows)


def _set_pragmas(pragmas: Mapping[str, int]) -> None:
    for name, value in pragmas.items():
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA {name} = {value}")


def _insert_resources(resources: Sequence[Resource]) -> None:
    """Insert `resources` in one statement. A column that is blank in all of them is a literal, which binds faster."""
    columns = _build_columns(resources, list(FIELDS))
    is_bound = [column[0] != "" or column.count("") < len(resources) for column in columns]
    row_sql = ", ".join("%s" if is_column_bound else "''" for is_column_bound in is_bound)
    names_sql, values_sql = ", ".join(f'"{name}"' for name in FIELDS), ", ".join([f"({row_sql})"] * len(resources))
    parameters = list(chain.from_iterable(zip(*compress(columns, is_bound), strict=True)))
    with connection.cursor() as cursor:
        cursor.execute(f'INSERT INTO {TABLE} ({names_sql}) VALUES {values_sql} RETURNING "key", id', parameters)
        ids_by_key = dict(cursor.fetchall())
    for resource in resources:
        resource.id = ids_by_key[resource.key]


def _build_columns(resources: Iterable[Resource], field_names: Sequence[str]) -> list[Sequence[Any]]:
    """Return the SQL parameters of each of `field_names`. Each distinct JSON or datetime value is adapted once."""
    columns: list[Sequence[Any]] = list(zip(*map(itemgetter(*field_names), map(vars, resources)), strict=True))
    for index, (name, column) in enumerate(zip(field_names, columns, strict=False)):
        if isinstance(field := FIELDS.get(name), models.JSONField | models.DateTimeField):
            keys = list(map(repr, column)) if isinstance(field, models.JSONField) else column
            values_by_key = dict(zip(keys, column, strict=True))
            adapted = {key: field.get_db_prep_save(value, connection) for key, value in values_by_key.items()}
            columns[index] = [adapted[key] for key in keys]
    return columns
