"""Detects the languages of stored resources that were never examined, such as those of an earlier release."""

from itertools import batched

from django.db import transaction
from django.utils import timezone

from library.batch_writes import tune_for_bulk_writes, update_resources
from library.languages import update_detected_language
from library.models.resources import Resource

BATCH_SIZE = 500


@tune_for_bulk_writes()
def detect_missing_languages() -> None:
    unexamined = Resource.objects.filter(language="", language_detected=False).order_by("pk")
    for resource_ids in batched(list(unexamined.values_list("pk", flat=True)), BATCH_SIZE, strict=False):
        with transaction.atomic():
            resources = list(unexamined.filter(pk__in=resource_ids).select_for_update(no_key=True))
            for resource in resources:
                update_detected_language(resource)
                if resource.language:
                    resource.changed = timezone.now()
            update_resources(resources, ("language", "language_detected", "changed"))
