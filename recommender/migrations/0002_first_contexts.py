from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

CONTEXTS = [
    ("keeping-up", "Keeping up", "Articles and papers of the last five years.", ["article", "paper"], 5),
    ("teaching", "Teaching", "Books and chapters.", ["book", "edited-book", "chapter"], None),
]


def add_contexts(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    contexts = apps.get_model("recommender", "Context").objects.using(editor.connection.alias)
    for slug, name, description, types, years in CONTEXTS:
        rules = {"name": name, "description": description, "types": types, "within_years": years}
        contexts.get_or_create(slug=slug, defaults=rules)


class Migration(migrations.Migration):
    dependencies = [("recommender", "0001_initial")]
    operations = [migrations.RunPython(add_contexts, migrations.RunPython.noop)]
