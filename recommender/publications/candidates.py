"""The works that a user may confirm as their own: those under a name, and those on an ORCID record."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from accounts.models.people import Person
from library.authors import list_name_variants, parse_name
from library.formats.names import MAX_NAME_LENGTH
from library.formats.records import Record
from library.models.resources import Resource, load_resources_by_id, split_values
from library.orcid import OrcidRecord
from library.search.bylines import find_author_work_ids
from recommender.data.editions import WorkIndex, find_editions, find_same_resource
from recommender.models.publications import CITATION_FIELDS

MAX_NAMES = 10
MAX_ORCID_CANDIDATES = 500
"""For one lookup. A form may post only 1,000 fields, and the next lookup lists the following works."""


@dataclass(frozen=True)
class OrcidCandidate:
    put_code: int
    work: Resource
    """The catalogue's resource, or an unsaved one if the catalogue lacks the work."""


def find_ids_by_name(user: Person, text: str) -> list[int]:
    """Return the ids of the unconfirmed resources by any of the semicolon-separated names in `text`, newest first."""
    names = [name[:MAX_NAME_LENGTH] for name in split_values(text) if parse_name(name)]
    if not names:
        raise ValidationError(_("Type a name, such as Ada Lovelace."))
    if len(names) > MAX_NAMES:
        raise ValidationError(_("Search for at most %d names at once.") % MAX_NAMES)
    confirmed_ids = set(user.publications.values_list("resource", flat=True))
    variants = {variant for name in names for variant in list_name_variants(name)}
    return [pk for pk in find_author_work_ids(variants) if pk not in confirmed_ids]


def list_orcid_candidates(
    user: Person, record: OrcidRecord, put_codes: Collection[int] | None = None
) -> list[OrcidCandidate]:
    """Return the unconfirmed works of `record`, newest first and each once. With `put_codes`, return only those."""
    if put_codes is not None and (unknown_codes := set(put_codes) - record.works.keys()):
        raise ValidationError(_("The ORCID record has no public work with the code %d.") % min(unknown_codes))
    confirmed_works = [publication.work for publication in user.publications.select_related("resource")]
    works = {code: _build_work(work) for code, work in record.works.items() if put_codes is None or code in put_codes}
    codes = sorted(works, key=lambda code: -(works[code].year or 0))
    is_new = flag_new_works(confirmed_works, map(works.__getitem__, codes))
    codes = list(islice((code for code, flag in zip(codes, is_new, strict=True) if flag), MAX_ORCID_CANDIDATES))
    editions = find_editions([works[code] for code in codes])
    matches = [find_same_resource(works[code], rows) for code, rows in zip(codes, editions, strict=True)]
    resources = load_resources_by_id([match.pk for match in matches if match])
    listed_ids, candidates = {work.pk for work in confirmed_works if work.pk}, []
    for code, match in zip(codes, matches, strict=True):
        if not match or match.pk not in resources:
            candidates.append(OrcidCandidate(code, works[code]))
        elif match.pk not in listed_ids:
            listed_ids.add(match.pk)
            candidates.append(OrcidCandidate(code, resources[match.pk]))
    return candidates


def flag_new_works(known_works: Iterable[Resource], works: Iterable[Resource]) -> list[bool]:
    """Return whether each of `works` differs from `known_works` and from the earlier ones of `works`."""
    work_index, flags = WorkIndex(known_works), []
    for work in works:
        flags.append(not work_index.has_same_work(work))
        work_index.add_work(work)
    return flags


def _build_work(record: Record) -> Resource:
    return Resource(**{name: value for name, value in record.values.items() if name in CITATION_FIELDS})
