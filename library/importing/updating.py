"""Rules for applying a record to a resource. A librarian's corrections take precedence."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from library.classmarks import infer_discipline_levels
from library.corrections import mark_corrected
from library.degrees import LIBRARIAN, RULE, SUGGESTION, get_levels_by_source
from library.formats.records import BIBLIOGRAPHIC_FIELDS, FLAG_FIELDS, Record, Withdrawal
from library.languages import get_detection_input, set_catalogued_value, update_detected_language
from library.models.resources import Resource

STATE_FIELDS = (
    *BIBLIOGRAPHIC_FIELDS,
    *FLAG_FIELDS,
    "degrees",
    "discipline",
    "certainty",
    "corrected",
    "language_detected",
)
"""Every field of a resource that an import can change."""
_get_state_fields = attrgetter(*STATE_FIELDS)


def get_state(resource: Resource) -> list[Any]:
    """Return the values of `STATE_FIELDS` in `resource`, for change detection."""
    return list(_get_state_fields(resource))


def initialize_resource(resource: Resource, record: Record) -> None:
    """Apply `record` to the blank `resource` without saving. Unlike `update_resource`, it detects no language."""
    vars(resource).update(record.values)
    if record.withdrawn is not None or record.pinned is not None:
        _apply_values(resource, record, _get_flags(record), overwrite=True)
    _update_degrees(resource, record, overwrite=True)


def update_resource(resource: Resource, record: Record, *, overwrite: bool) -> list[str]:
    """Apply `record` to `resource` without saving. Without `overwrite`, only blank fields are set.

    Return the names of the fields that were skipped because a librarian corrected them.
    """
    previous_text = get_detection_input(resource)
    values = _get_misread_blanks(resource, record) | record.values | _get_flags(record)
    skipped_fields = _apply_values(resource, record, values, overwrite)
    if get_detection_input(resource) != previous_text:
        update_detected_language(resource)
    return skipped_fields + _update_degrees(resource, record, overwrite)


def _get_flags(record: Record) -> dict[str, bool]:
    flags = {flag: value for flag in FLAG_FIELDS if (value := getattr(record, flag)) is not None}
    if not record.is_librarian_decision and record.withdrawal != Withdrawal.FLAGGED:
        flags.pop("withdrawn", None)  # A source's state depends on other holdings: see `update_availability`.
    return flags


def _apply_values(resource: Resource, record: Record, values: Mapping[str, Any], overwrite: bool) -> list[str]:
    """Set the fields `values` of `resource`, which come from `record`. Return those that a correction blocked."""
    skipped_fields = []
    for name, value in values.items():
        current_value = resource.get_catalogued_value(name)
        if value == current_value or not (overwrite or _is_blank(name, current_value)):
            continue
        if record.is_librarian_decision and name in FLAG_FIELDS:
            mark_corrected(resource, [name])
        elif name in resource.corrected:
            skipped_fields.append(name)
            continue
        set_catalogued_value(resource, name, value)
    return skipped_fields


def _get_misread_blanks(resource: Resource, record: Record) -> dict[str, Any]:
    """Return a blank for each field in which `resource` still has the value that an earlier reader got wrong."""
    return {
        name: None if name == "year" else ""
        for name, value in record.former_values.items()
        if value and value == getattr(resource, name) and name not in resource.corrected
    }


def _is_blank(field_name: str, value: Any) -> bool:
    return field_name not in FLAG_FIELDS and (not value or (field_name == "type" and value == Resource.Type.OTHER))


def _update_degrees(resource: Resource, record: Record, overwrite: bool) -> list[str]:
    """Apply the degrees of `record` to `resource`. Return `["disciplines"]` if a correction blocked them, else `[]`."""
    has_class_number = bool(resource.ddc or resource.lcc or resource.udc)
    if has_class_number:
        rule_levels = infer_discipline_levels(resource.ddc, resource.lcc, resource.udc)
    else:
        rule_levels = get_levels_by_source(record.degrees, RULE)
    skipped_fields = []
    if record.degrees and (librarian_levels := get_levels_by_source(record.degrees, LIBRARIAN)):
        current_levels = get_levels_by_source(resource.degrees, LIBRARIAN)
        if record.is_librarian_decision:
            listed_slugs = {degree.slug for degree in record.degrees}
            removed_levels = {slug: 0 for slug in rule_levels if slug not in listed_slugs}
            resource.set_degrees(librarian_levels | removed_levels, LIBRARIAN)
            mark_corrected(resource, ["degrees"])
        elif librarian_levels != current_levels and (overwrite or not current_levels):
            if "degrees" in resource.corrected:
                skipped_fields.append("disciplines")
            else:
                resource.set_degrees(librarian_levels, LIBRARIAN)
    if rule_levels or has_class_number:
        resource.set_degrees(rule_levels, RULE)
    if not resource.discipline and (suggested_levels := get_levels_by_source(record.degrees, SUGGESTION)):
        resource.set_degrees(suggested_levels, SUGGESTION)
        resource.certainty = (record.certainty or 0.0) if resource.discipline else None
    return skipped_fields
