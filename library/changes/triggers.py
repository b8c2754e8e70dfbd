"""The database triggers that fill the change log, whichever way a resource is written."""

from typing import Any

from django.apps import apps as global_apps
from django.apps.registry import Apps
from django.db import connection, transaction

from library.changes.log import reset_log
from library.models.changes import PENDING_REVISION, ResourceChange

_INSERT_ENTRY = (
    "INSERT INTO library_resourcechange (resource_id, kind, revision) "
    f"VALUES ({{}}, {ResourceChange.Kind.RECORD.value}, {PENDING_REVISION});"
)
_HAS_CHANGED = "OLD.changed <> NEW.changed OR OLD.withdrawn <> NEW.withdrawn"

EXISTS_SQL = {
    "sqlite": "SELECT 1 FROM sqlite_master WHERE name = 'log_resource_update'",
    "postgresql": "SELECT 1 FROM pg_trigger WHERE tgname = 'log_resource' AND tgrelid = 'library_resource'::regclass",
}
CREATE_SQL = {
    "sqlite": [
        f"CREATE TRIGGER log_resource_{event} AFTER {event} ON library_resource {condition} "
        f"BEGIN {_INSERT_ENTRY.format(column)} END"
        for event, condition, column in (
            ("insert", "", "NEW.id"),
            ("update", f"WHEN {_HAS_CHANGED}", "NEW.id"),
            ("delete", "", "OLD.id"),
        )
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION log_resource() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"IF TG_OP <> 'UPDATE' OR {_HAS_CHANGED} THEN {_INSERT_ENTRY.format('coalesce(NEW.id, OLD.id)')} END IF; "
        "RETURN NULL; END $$",
        "CREATE TRIGGER log_resource AFTER INSERT OR UPDATE OR DELETE ON library_resource "
        "FOR EACH ROW EXECUTE FUNCTION log_resource()",
    ],
}
DROP_SQL = {
    "sqlite": [f"DROP TRIGGER IF EXISTS log_resource_{event}" for event in ("insert", "update", "delete")],
    "postgresql": ["DROP TRIGGER IF EXISTS log_resource ON library_resource"],
}


def drop_triggers() -> None:
    """Stop logging for a bulk load. The next `migrate` creates the triggers again, and invalidates every mark."""
    with connection.cursor() as cursor:
        for statement in DROP_SQL[connection.vendor]:
            cursor.execute(statement)


def create_missing_triggers(apps: Apps = global_apps, **kwargs: Any) -> None:
    """Create the triggers after a migration. On SQLite, any migration that rebuilds the resource table drops them."""
    if "resourcechange" not in apps.all_models["library"]:
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(EXISTS_SQL[connection.vendor])
        if not cursor.fetchone():
            for statement in CREATE_SQL[connection.vendor]:
                cursor.execute(statement)
            reset_log()
