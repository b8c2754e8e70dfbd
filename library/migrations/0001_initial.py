import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Alias",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="Discipline",
            fields=[
                ("slug", models.SlugField(editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=150, verbose_name="name")),
            ],
            options={
                "verbose_name": "discipline",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Duplicate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reason",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "The same DOI"),
                            (2, "The same ISBN and a similar title"),
                            (3, "The same title, and nothing that tells them apart"),
                            (4, "Chosen by a librarian"),
                        ]
                    ),
                ),
                (
                    "distinct",
                    models.BooleanField(default=False, help_text="A librarian said that they are not the same."),
                ),
            ],
            options={
                "verbose_name": "likely duplicate",
                "ordering": ["reason", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Resource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        help_text="The library's own identifier.", max_length=255, unique=True, verbose_name="key"
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("article", "Journal article"),
                            ("paper", "Conference paper"),
                            ("chapter", "Chapter"),
                            ("book", "Book"),
                            ("edited-book", "Edited book"),
                            ("thesis", "Thesis"),
                            ("report", "Report"),
                            ("other", "Other"),
                        ],
                        default="other",
                        max_length=12,
                        verbose_name="type",
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        blank=True, help_text="A code, such as en or de.", max_length=35, verbose_name="language"
                    ),
                ),
                (
                    "year",
                    models.SmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-3000),
                            django.core.validators.MaxValueValidator(2200),
                        ],
                        verbose_name="year",
                    ),
                ),
                (
                    "withdrawn",
                    models.BooleanField(
                        default=False, help_text="Hidden, with all its history kept.", verbose_name="withdrawn"
                    ),
                ),
                (
                    "pinned",
                    models.BooleanField(
                        default=False, help_text="Opens a newcomer's first round.", verbose_name="pinned"
                    ),
                ),
                (
                    "discipline",
                    models.CharField(
                        blank=True, db_index=True, editable=False, max_length=30, verbose_name="leading discipline"
                    ),
                ),
                ("certainty", models.FloatField(db_index=True, editable=False, null=True, verbose_name="certainty")),
                (
                    "created",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, editable=False, verbose_name="catalogued"
                    ),
                ),
                ("changed", models.DateTimeField(auto_now=True, db_index=True, verbose_name="changed")),
                ("degrees", models.JSONField(default=list, editable=False)),
                ("corrected", models.JSONField(default=list, editable=False)),
                ("title", models.TextField(verbose_name="title")),
                (
                    "authors",
                    models.TextField(
                        blank=True, help_text="Separate several with a semicolon.", verbose_name="authors"
                    ),
                ),
                (
                    "editors",
                    models.TextField(
                        blank=True, help_text="Separate several with a semicolon.", verbose_name="editors"
                    ),
                ),
                (
                    "translators",
                    models.TextField(
                        blank=True, help_text="Separate several with a semicolon.", verbose_name="translators"
                    ),
                ),
                ("container", models.TextField(blank=True, verbose_name="journal or host book")),
                ("volume", models.TextField(blank=True, verbose_name="volume")),
                ("issue", models.TextField(blank=True, verbose_name="issue")),
                ("pages", models.TextField(blank=True, verbose_name="pages")),
                ("edition", models.TextField(blank=True, verbose_name="edition")),
                ("publisher", models.TextField(blank=True, verbose_name="publisher")),
                ("doi", models.CharField(blank=True, db_index=True, max_length=300, verbose_name="DOI")),
                (
                    "isbn",
                    models.TextField(blank=True, help_text="Separate several with a semicolon.", verbose_name="ISBN"),
                ),
                (
                    "issn",
                    models.TextField(blank=True, help_text="Separate several with a semicolon.", verbose_name="ISSN"),
                ),
                (
                    "ddc",
                    models.TextField(
                        blank=True, help_text="Separate several with a semicolon.", verbose_name="Dewey number"
                    ),
                ),
                (
                    "lcc",
                    models.TextField(
                        blank=True,
                        help_text="Separate several with a semicolon.",
                        verbose_name="Library of Congress number",
                    ),
                ),
                ("shelfmark", models.TextField(blank=True, verbose_name="shelfmark")),
                (
                    "url",
                    models.TextField(
                        blank=True,
                        validators=[django.core.validators.URLValidator(schemes=["http", "https"])],
                        verbose_name="link",
                    ),
                ),
                (
                    "subjects",
                    models.TextField(
                        blank=True, help_text="Separate several with a semicolon.", verbose_name="subject headings"
                    ),
                ),
                ("abstract", models.TextField(blank=True, verbose_name="abstract")),
            ],
            options={
                "verbose_name": "resource",
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                (
                    "url",
                    models.CharField(
                        help_text="For example, https://repository.example.edu/oai/request",
                        max_length=1000,
                        validators=[django.core.validators.URLValidator(schemes=["http", "https"])],
                        verbose_name="base address",
                    ),
                ),
                (
                    "set_spec",
                    models.CharField(
                        blank=True, help_text="Leave blank for all records.", max_length=255, verbose_name="set"
                    ),
                ),
                (
                    "metadata_prefix",
                    models.CharField(
                        default="oai_dc",
                        help_text="oai_dc, or the repository's name for MARCXML, such as marc21.",
                        max_length=40,
                        verbose_name="metadata format",
                    ),
                ),
                (
                    "prefix",
                    models.CharField(
                        blank=True,
                        help_text="Only if these records' identifiers clash with those of another source. For example, “repo:”.",
                        max_length=40,
                        verbose_name="key prefix",
                    ),
                ),
                (
                    "hours",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Every hour"), (24, "Every day"), (168, "Every week"), (0, "Only when asked")],
                        default=24,
                        verbose_name="harvest",
                    ),
                ),
                (
                    "since",
                    models.DateField(
                        editable=False, help_text="Everything older than this day has been harvested.", null=True
                    ),
                ),
                (
                    "began",
                    models.DateField(
                        editable=False, help_text="The source's date when the unfinished list began.", null=True
                    ),
                ),
                ("token", models.TextField(blank=True, editable=False, help_text="Where the unfinished list goes on.")),
                ("tried", models.DateTimeField(editable=False, null=True)),
                ("completed", models.DateTimeField(editable=False, null=True, verbose_name="last complete harvest")),
                ("paused_until", models.DateTimeField(editable=False, null=True)),
                ("failure", models.TextField(blank=True, editable=False)),
            ],
            options={
                "verbose_name": "OAI-PMH source",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="TextModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=1000, unique=True)),
                ("problem", models.TextField(blank=True, help_text="Why the last attempt to load it failed.")),
            ],
        ),
        migrations.CreateModel(
            name="BulkEdit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("withdraw", "Withdraw"),
                            ("restore", "Restore"),
                            ("pin", "Pin"),
                            ("unpin", "Unpin"),
                            ("retag", "Retag"),
                            ("replace", "Replace disciplines"),
                            ("accept", "Accept suggestions"),
                        ],
                        max_length=10,
                        verbose_name="change",
                    ),
                ),
                (
                    "levels",
                    models.JSONField(default=dict, help_text="For retagging: a level from 0 to 4 by discipline."),
                ),
                ("size", models.PositiveIntegerField(verbose_name="resources")),
                ("created", models.DateTimeField(auto_now_add=True, verbose_name="date")),
                ("undone", models.BooleanField(default=False, verbose_name="undone")),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
            ],
            options={
                "verbose_name": "bulk change",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="BulkPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("applied", models.BooleanField(default=False)),
                ("ids", models.JSONField()),
                (
                    "before",
                    models.JSONField(
                        default=dict, help_text="By id, the earlier state of each resource that was changed."
                    ),
                ),
                (
                    "edit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="library.bulkedit"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255, verbose_name="name")),
                (
                    "stored",
                    models.CharField(
                        blank=True, editable=False, help_text="The file's name in the store.", max_length=200
                    ),
                ),
                (
                    "prefix",
                    models.CharField(
                        blank=True,
                        help_text="Only if these records' identifiers clash with those of another source. For example, “repo:”.",
                        max_length=40,
                        verbose_name="key prefix",
                    ),
                ),
                (
                    "sample",
                    models.JSONField(default=list, editable=False, help_text="The first few records, for the preview."),
                ),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="date"),
                ),
                ("started", models.BooleanField(default=False, editable=False)),
                ("finished", models.DateTimeField(editable=False, null=True)),
                ("failure", models.TextField(blank=True, editable=False)),
                ("added", models.PositiveIntegerField(default=0, editable=False, verbose_name="added")),
                ("updated", models.PositiveIntegerField(default=0, editable=False, verbose_name="updated")),
                ("unchanged", models.PositiveIntegerField(default=0, editable=False, verbose_name="unchanged")),
                ("rejected", models.PositiveIntegerField(default=0, editable=False, verbose_name="rejected")),
                (
                    "job",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "verbose_name": "import",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Remark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rejected", models.BooleanField()),
                ("place", models.TextField()),
                ("cause", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="remarks", to="library.import"
                    ),
                ),
            ],
            options={
                "ordering": ["-rejected", "pk"],
            },
        ),
        migrations.CreateModel(
            name="TextVector",
            fields=[
                (
                    "resource",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="text_vector",
                        serialize=False,
                        to="library.resource",
                    ),
                ),
                ("digest", models.IntegerField(help_text="Of the text that was encoded.")),
                (
                    "checked",
                    models.DateTimeField(help_text="The resource's time of change when that text was last compared."),
                ),
                ("values", models.BinaryField(help_text="Half-precision floats.")),
            ],
        ),
        migrations.AddIndex(
            model_name="resource",
            index=models.Index(condition=models.Q(("withdrawn", True)), fields=["id"], name="withdrawn_resources"),
        ),
        migrations.AddIndex(
            model_name="resource",
            index=models.Index(condition=models.Q(("pinned", True)), fields=["id"], name="pinned_resources"),
        ),
        migrations.AddIndex(
            model_name="resource",
            index=models.Index(
                condition=models.Q(("withdrawn", False)), fields=["certainty", "id", "discipline"], name="review_queue"
            ),
        ),
        migrations.AddIndex(
            model_name="resource",
            index=models.Index(
                condition=models.Q(("withdrawn", False)),
                fields=["type", "discipline", "language", "year", "id"],
                name="facets",
            ),
        ),
        migrations.AddField(
            model_name="duplicate",
            name="first",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="library.resource"
            ),
        ),
        migrations.AddField(
            model_name="duplicate",
            name="second",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="library.resource"
            ),
        ),
        migrations.AddField(
            model_name="alias",
            name="resource",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="aliases", to="library.resource"
            ),
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[],
            options={
                "verbose_name": "suggestion",
                "verbose_name_plural": "suggested disciplines",
                "proxy": True,
                "default_permissions": ("view", "change"),
                "indexes": [],
                "constraints": [],
            },
            bases=("library.resource",),
        ),
        migrations.AddField(
            model_name="import",
            name="source",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="imports",
                to="library.source",
            ),
        ),
        migrations.AddField(
            model_name="textvector",
            name="model",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="library.textmodel"),
        ),
        migrations.AddConstraint(
            model_name="duplicate",
            constraint=models.UniqueConstraint(fields=("first", "second"), name="one_duplicate_a_pair"),
        ),
    ]
