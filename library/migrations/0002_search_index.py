from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

TABLES = {
    "sqlite": [
        "CREATE VIRTUAL TABLE library_search USING fts5(digest UNINDEXED, title, people, source, abstract, names, tokenize=ascii)",
    ],
    "postgresql": [
        "CREATE TABLE library_search (id bigint PRIMARY KEY, digest bigint NOT NULL, words tsvector NOT NULL)",
        "CREATE INDEX library_search_words ON library_search USING gin (words)",
    ],
}


def create(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in TABLES[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE library_search")


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial")]

    operations = [migrations.RunPython(create, drop)]
