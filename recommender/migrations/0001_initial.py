import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("jobs", "0001_initial"),
        ("library", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Feedback",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("saved", models.BooleanField(db_default=False, default=False)),
                ("dismissed", models.BooleanField(db_default=False, default=False)),
                (
                    "rating",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                        verbose_name="rating",
                    ),
                ),
                (
                    "fit",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                        verbose_name="fit to my work",
                    ),
                ),
                (
                    "rigour",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                        verbose_name="rigour",
                    ),
                ),
                (
                    "novelty",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                        verbose_name="novelty",
                    ),
                ),
                (
                    "clarity",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                        verbose_name="clarity",
                    ),
                ),
                (
                    "confirmed",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="The person stands by the rating, so it is never corrected.",
                    ),
                ),
                (
                    "rated_here",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="The person set or cleared the rating, so no import changes it.",
                    ),
                ),
                (
                    "on_file",
                    models.BooleanField(
                        db_default=False, default=False, help_text="An import said that the person used it."
                    ),
                ),
                (
                    "declined",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="The person took it back, so no import brings it again.",
                    ),
                ),
                (
                    "imported",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="The use counts: it is on file, not declined, and its owner has not switched such use off.",
                    ),
                ),
                (
                    "count",
                    models.PositiveIntegerField(db_default=0, default=0, help_text="Loans or downloads, where given."),
                ),
                ("date", models.DateField(help_text="The latest date that an import gave.", null=True)),
                ("changed", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "resource",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="feedback", to="library.resource"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ListRules",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "misery",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "null"),
                            (1, "very low"),
                            (2, "low"),
                            (3, "more or less low"),
                            (4, "medium"),
                            (5, "more or less high"),
                            (6, "high"),
                            (7, "very high"),
                            (8, "total"),
                        ],
                        default=2,
                        help_text="Under “nobody objects”, a member objects to whatever matches them less than this.",
                        verbose_name="misery",
                    ),
                ),
                (
                    "approval",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "null"),
                            (1, "very low"),
                            (2, "low"),
                            (3, "more or less low"),
                            (4, "medium"),
                            (5, "more or less high"),
                            (6, "high"),
                            (7, "very high"),
                            (8, "total"),
                        ],
                        default=6,
                        help_text="In approval voting, a member approves of whatever matches them at least this well.",
                        verbose_name="approval",
                    ),
                ),
            ],
            options={
                "verbose_name": "rules for reading lists",
                "verbose_name_plural": "rules for reading lists",
            },
        ),
        migrations.CreateModel(
            name="Portrait",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("numbers", models.BinaryField()),
                ("learnt", models.FloatField(help_text="When the ranking model was learnt in whose terms they are.")),
            ],
        ),
        migrations.CreateModel(
            name="Profile",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="profile",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("corrections", models.JSONField(default=dict, help_text="A level from 0 to 4 by discipline.")),
                ("restarted", models.DateTimeField(null=True)),
                ("set_aside", models.JSONField(default=dict, help_text="The corrections from before starting again.")),
            ],
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("resource_ids", models.JSONField()),
                (
                    "judgements",
                    models.JSONField(
                        default=list, help_text="[i, j, 0 to 4]: how strongly position i is preferred to j."
                    ),
                ),
                (
                    "dominance",
                    models.JSONField(
                        default=list, help_text="0 to 4 for each position; null if it was never compared."
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("answered", models.DateTimeField(null=True)),
                (
                    "deleted",
                    models.DateTimeField(help_text="Kept for a day, so that deleting can be undone.", null=True),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparisons",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Context",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60, unique=True, verbose_name="name")),
                ("slug", models.SlugField(unique=True, verbose_name="name in the API")),
                ("description", models.CharField(blank=True, max_length=200, verbose_name="description")),
                ("types", models.JSONField(blank=True, default=list, verbose_name="types")),
                (
                    "within_years",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="0 is this year alone. Leave empty for any age.",
                        null=True,
                        verbose_name="greatest age in years",
                    ),
                ),
                (
                    "languages",
                    models.CharField(
                        blank=True,
                        help_text="Codes such as “en de”. With none, any will do.",
                        max_length=100,
                        verbose_name="languages",
                    ),
                ),
                (
                    "disciplines",
                    models.ManyToManyField(
                        blank=True,
                        help_text="With none, any will do.",
                        to="library.discipline",
                        verbose_name="leading disciplines",
                    ),
                ),
            ],
            options={
                "verbose_name": "reading context",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "feedback",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="correction",
                        serialize=False,
                        to="recommender.feedback",
                    ),
                ),
                (
                    "given",
                    models.PositiveSmallIntegerField(
                        help_text="The rating that was judged. For any other, this is void."
                    ),
                ),
                ("value", models.FloatField()),
                ("doubt", models.FloatField(help_text="From 0 to 1.")),
            ],
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seed", models.PositiveIntegerField(default=0, verbose_name="seed")),
                ("tables", models.JSONField(editable=False, null=True)),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="asked for"),
                ),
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
                "verbose_name": "evaluation",
                "verbose_name_plural": "evaluations",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Interest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                (
                    "named",
                    models.BooleanField(
                        default=False, help_text="The person chose the name, so regrouping leaves it be."
                    ),
                ),
                ("muted", models.BooleanField(default=False, verbose_name="muted")),
                ("removed", models.DateTimeField(null=True)),
                ("resource_ids", models.JSONField(default=list)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="interests",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(blank=True, max_length=1000, verbose_name="title")),
                ("authors", models.TextField(blank=True, max_length=2000, verbose_name="authors")),
                ("year", models.SmallIntegerField(null=True)),
                ("doi", models.CharField(blank=True, max_length=300)),
                (
                    "url",
                    models.CharField(
                        blank=True,
                        max_length=2000,
                        validators=[django.core.validators.URLValidator(schemes=["http", "https"])],
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("listed", "Listed"), ("reserve", "Reserve"), ("vetoed", "Vetoed")],
                        default="listed",
                        max_length=10,
                    ),
                ),
                (
                    "rank",
                    models.PositiveSmallIntegerField(
                        help_text="As the strategy ordered it. None if a member added it.", null=True
                    ),
                ),
                (
                    "place",
                    models.PositiveSmallIntegerField(
                        help_text="Where it is shown. A stand-in takes the vetoed entry's."
                    ),
                ),
                ("level", models.PositiveSmallIntegerField(help_text="Its relevance to the group, on S9.", null=True)),
                (
                    "appeal",
                    models.CharField(blank=True, help_text="How many members it suits, in a word.", max_length=10),
                ),
                ("meeting", models.DateField(blank=True, null=True, verbose_name="meeting date")),
                (
                    "added_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "interest_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="accounts.membership",
                    ),
                ),
                (
                    "presenter",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="accounts.membership",
                        verbose_name="presenter",
                    ),
                ),
                (
                    "resource",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="library.resource"
                    ),
                ),
                (
                    "vetoed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "interest",
                    models.ForeignKey(
                        help_text="One that it meets.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="recommender.interest",
                    ),
                ),
            ],
            options={
                "ordering": ["place", "rank"],
            },
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("voted", models.BooleanField(default=False)),
                ("read", models.BooleanField(default=False)),
                ("note", models.TextField(blank=True, max_length=2000, verbose_name="your note")),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="marks",
                        to="recommender.entry",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="marks", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OwnLibrary",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="own_library",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "stored",
                    models.CharField(
                        blank=True, help_text="The file's name in the store, until it is read.", max_length=200
                    ),
                ),
                ("resource_ids", models.JSONField(default=list, help_text="The saves that all of their files made.")),
                ("finished", models.DateTimeField(null=True)),
                ("matched", models.PositiveIntegerField(default=0, help_text="Works that the catalogue holds.")),
                ("saved", models.PositiveIntegerField(default=0, help_text="Those of them that were newly saved.")),
                ("others", models.PositiveIntegerField(default=0, help_text="Works that shape only the profile.")),
                ("rejected", models.PositiveIntegerField(default=0)),
                ("rejections", models.JSONField(default=list, help_text="The place and cause of the first few.")),
                ("failure", models.TextField(blank=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReadingList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "length",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="length",
                    ),
                ),
                ("topic", models.CharField(blank=True, max_length=200, verbose_name="topic")),
                (
                    "strategy",
                    models.CharField(
                        choices=[
                            ("automatic", "Automatic"),
                            ("fair", "Fair"),
                            ("average", "Average"),
                            ("average-without-misery", "Nobody objects"),
                            ("negotiated", "Negotiated"),
                            ("additive", "Additive"),
                            ("multiplicative", "Multiplicative"),
                            ("approval", "Approval voting"),
                            ("most-pleasure", "Most pleasure"),
                            ("least-misery", "Least misery"),
                            ("majority", "Majority voting"),
                            ("borda", "Borda count"),
                            ("pseudo-member", "As one reader"),
                        ],
                        default="automatic",
                        max_length=30,
                        verbose_name="how to choose",
                    ),
                ),
                (
                    "scorer",
                    models.CharField(
                        choices=[
                            ("ranking", "Their own recommendations"),
                            ("linguistic", "Their disciplines alone"),
                            ("ratings", "The ratings that they would give"),
                        ],
                        default="ranking",
                        max_length=10,
                        verbose_name="judge members' tastes by",
                    ),
                ),
                ("repeats", models.BooleanField(default=False, verbose_name="allow resources from earlier lists")),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("made", models.DateTimeField(null=True)),
                (
                    "used",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("automatic", "Automatic"),
                            ("fair", "Fair"),
                            ("average", "Average"),
                            ("average-without-misery", "Nobody objects"),
                            ("negotiated", "Negotiated"),
                            ("additive", "Additive"),
                            ("multiplicative", "Multiplicative"),
                            ("approval", "Approval voting"),
                            ("most-pleasure", "Most pleasure"),
                            ("least-misery", "Least misery"),
                            ("majority", "Majority voting"),
                            ("borda", "Borda count"),
                            ("pseudo-member", "As one reader"),
                        ],
                        help_text="None if nobody had a profile.",
                        max_length=30,
                    ),
                ),
                (
                    "rule",
                    models.JSONField(
                        default=list, help_text="The [attribute, term] conditions of the rule that chose."
                    ),
                ),
                (
                    "coarse",
                    models.BooleanField(
                        default=True, help_text="So few members counted that figures would give them away."
                    ),
                ),
                ("evenness", models.FloatField(null=True)),
                ("negotiation", models.JSONField(default=dict)),
                ("shortfall", models.CharField(blank=True, help_text="What left too few resources.", max_length=10)),
                (
                    "secret",
                    models.CharField(
                        blank=True, help_text="Of the read-only link.", max_length=50, null=True, unique=True
                    ),
                ),
                ("discarded", models.BooleanField(default=False)),
                (
                    "asked_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "context",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="recommender.context",
                        verbose_name="context",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reading_lists", to="accounts.group"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="entry",
            name="reading_list",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="entries", to="recommender.readinglist"
            ),
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("served", models.FloatField()),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shares", to="accounts.membership"
                    ),
                ),
                (
                    "reading_list",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shares", to="recommender.readinglist"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(choices=[("alike", "alike"), ("complementary", "complementary")], max_length=15),
                ),
                ("score", models.FloatField(help_text="From 0 to 1.")),
                ("shared", models.CharField(help_text="The slugs of the disciplines in common.", max_length=200)),
                (
                    "other",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Topic",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("typed", models.BooleanField(default=False)),
                ("vector", models.BinaryField(default=b"")),
                ("text_model", models.TextField(blank=True, help_text="The model that made the vector.")),
                (
                    "interest",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="topics",
                        to="recommender.interest",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="topics", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hidden", models.BooleanField(default=False)),
                ("agreed", models.BooleanField(default=False)),
                (
                    "announced",
                    models.BooleanField(default=False, help_text="The other was told once, and is not told again."),
                ),
                (
                    "other",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contacts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("person", "other"), name="one_contact_a_pair")],
            },
        ),
        migrations.AddConstraint(
            model_name="feedback",
            constraint=models.UniqueConstraint(fields=("person", "resource"), name="one_feedback_a_pair"),
        ),
        migrations.AddConstraint(
            model_name="mark",
            constraint=models.UniqueConstraint(fields=("entry", "person"), name="one_mark_a_pair"),
        ),
        migrations.AddConstraint(
            model_name="suggestion",
            constraint=models.UniqueConstraint(fields=("person", "other"), name="one_suggestion_a_pair"),
        ),
    ]
