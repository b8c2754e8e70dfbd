from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def discard_unused_claims(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Release 0.1.0 stored every claim that the identity provider sent. A sign-in needs only `uid`."""
    accounts = apps.get_model("socialaccount", "SocialAccount").objects.using(editor.connection.alias)
    accounts.exclude(extra_data__has_key="username_attribute").update(extra_data={})


class Migration(migrations.Migration):
    dependencies = [("accounts", "0009_former_usernames"), ("socialaccount", "0006_alter_socialaccount_extra_data")]

    operations = [migrations.RunPython(discard_unused_claims, migrations.RunPython.noop)]
