import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import accounts.models.people
import accounts.models.subscriptions


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                (
                    "collaborate",
                    models.BooleanField(
                        default=False,
                        help_text="They see your username, what you fill in here and the disciplines you share. Never your reading.",
                        verbose_name="suggest collaborators to me, and me to them",
                    ),
                ),
                ("display_name", models.CharField(blank=True, max_length=150, verbose_name="name")),
                ("department", models.CharField(blank=True, max_length=150, verbose_name="department")),
                (
                    "orcid",
                    models.CharField(
                        blank=True,
                        max_length=19,
                        validators=[accounts.models.people.validate_orcid],
                        verbose_name="ORCID iD",
                    ),
                ),
                ("about", models.CharField(blank=True, max_length=300, verbose_name="a line about your work")),
                ("full_matrix", models.BooleanField(default=False, verbose_name="compare every pair")),
                ("use_imported", models.BooleanField(default=True, verbose_name="use my loans and downloads")),
                ("filters", models.JSONField(blank=True, default=dict, editable=False)),
                ("last_visit", models.DateTimeField(editable=False, null=True)),
                ("previous_visit", models.DateTimeField(editable=False, null=True)),
                (
                    "unclaimed",
                    models.BooleanField(
                        default=False, editable=False, help_text="Made by an import, and not yet taken up by its owner."
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "person",
                "verbose_name_plural": "people",
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="subscription",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "frequency",
                    models.CharField(
                        choices=[("never", "No mail"), ("daily", "Daily"), ("weekly", "Weekly")],
                        default="never",
                        max_length=6,
                        verbose_name="mail",
                    ),
                ),
                (
                    "threshold",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (4, "A medium match or better"),
                            (6, "A high match or better"),
                            (7, "A very high match or better"),
                        ],
                        default=6,
                        verbose_name="what counts",
                    ),
                ),
                (
                    "covered",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Digests have dealt with all arrivals up to here."
                    ),
                ),
                (
                    "unsubscribe_secret",
                    models.CharField(default=accounts.models.subscriptions.new_secret, max_length=32, unique=True),
                ),
                (
                    "feed_secret",
                    models.CharField(
                        blank=True, db_index=True, help_text="Empty while the feed is off.", max_length=32
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Group",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("about", models.CharField(blank=True, max_length=300, verbose_name="what it is for")),
                (
                    "secret",
                    models.CharField(
                        blank=True,
                        editable=False,
                        help_text="Of the link to join.",
                        max_length=50,
                        null=True,
                        unique=True,
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "removed",
                    models.ManyToManyField(
                        editable=False,
                        help_text="Only the owner readmits them.",
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("url", models.CharField(max_length=300)),
                ("seen", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notices", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "sender",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=100, verbose_name="name")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("joined", models.DateTimeField(null=True)),
                ("owner", models.BooleanField(default=False)),
                (
                    "interests",
                    models.JSONField(
                        default=list, help_text="The ids of the interests that count here. With none, all do."
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="accounts.group",
                    ),
                ),
                (
                    "invited_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("group", "person"), name="one_membership_a_pair"),
                    models.UniqueConstraint(
                        condition=models.Q(("owner", True)), fields=("group",), name="one_owner_a_group"
                    ),
                ],
            },
        ),
    ]
