"""What librarians and operators are told about the state of a source."""

from dataclasses import dataclass

from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from library.harvesting.vanished import find_vanished_keys
from library.models.imports import Source


@dataclass(frozen=True)
class Discrepancies:
    """How the catalogue may differ from a source after its last complete harvest."""

    warnings: list[str]
    vanished_count: int


def describe_state(source: Source, discrepancies: Discrepancies | None = None) -> str:
    """Pass `discrepancies` if they are known, as finding them can scan every holding."""
    if source.paused_until:
        return _("The source asks us to wait until %s.") % date_format(
            localtime(source.paused_until), "DATETIME_FORMAT"
        )
    if source.failure:
        return _("Failed. %s") % source.failure
    if is_harvesting(source):
        return _("Under way.")
    if not source.tried:
        return _("Waiting for a full harvest.") if source.completed else _("Waiting for its first harvest.")
    return " ".join((discrepancies or find_discrepancies(source)).warnings) or _("Up to date.")


def is_harvesting(source: Source) -> bool:
    """Return whether a harvest of `source` has started and is not complete."""
    return bool(source.token or (source.tried and not (source.completed and source.completed >= source.tried)))


def find_discrepancies(source: Source) -> Discrepancies:
    """Return the discrepancies of `source`, which has none while a harvest is under way."""
    if is_harvesting(source):
        return Discrepancies([], 0)
    warnings = [source.warning] if source.warning else []
    if vanished_count := len(find_vanished_keys(source)):
        message = ngettext(
            "The last full harvest lacked %s record. That is suspiciously much of this source, so it is not withdrawn.",
            "The last full harvest lacked %s records. That is suspiciously many, so they are not withdrawn.",
            vanished_count,
        )
        warnings.append(message % f"{vanished_count:,}")
    last_run = source.imports.exclude(finished=None).first()
    if last_run and last_run.rejected:
        message = ngettext(
            "%s record was rejected: see the latest report.",
            "%s records were rejected: see the latest report.",
            last_run.rejected,
        )
        warnings.append(message % f"{last_run.rejected:,}")
    return Discrepancies(warnings, vanished_count)
