"""Key derivation for records without a key, and checks that a record and a resource describe the same work."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from library.formats.cleaning import extract_surnames, tokenize_words
from library.formats.identifiers import extract_isbn13s
from library.formats.records import CONTRIBUTOR_FIELDS, Record
from library.importing.similarity import are_titles_similar, compare_keywords, has_author_mismatch
from library.models.resources import Resource

type FieldValues = Mapping[str, Any]
DERIVED_KEY = re.compile(r"bw-[0-9a-f]{16}")


def derive_key(values: FieldValues) -> str:
    """Return a key that hashes `values`: equal across file formats, distinct for editions, volumes and editorials.

    Derived keys are stored, so the result must not change between releases.
    """
    surnames_by_role = [extract_surnames(values.get(role, "")) for role in CONTRIBUTOR_FIELDS]
    source = values.get("container") or values.get("publisher", "")
    parts = [
        "".join(tokenize_words(values.get("title", ""))) or values.get("title", ""),
        *map(" ".join, surnames_by_role),
        "".join(tokenize_words(source)),
        *(str(values.get(name, "")).casefold() for name in ("year", "volume", "issue", "edition", "doi")),
        _get_first_page(values.get("pages", "")),
        min(extract_isbn13s(values.get("isbn", "")), default=""),
        "" if any(surnames_by_role) or "doi" in values else values.get("url", ""),
    ]
    return "bw-" + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def derive_former_key(record: Record) -> str:
    """Return the key that the first release derived for `record`, or "" if that release read the same values."""
    return derive_key(record.get_former_reading()) if record.former_values else ""


def is_former_reading(record: Record, resource: Resource) -> bool:
    """Return whether `resource`, which has the former key of `record`, holds either reading of that record.

    A misread can give several records one former key. The first of them to update the resource keeps it.
    """
    return all(
        name in resource.corrected
        or derive_key({name: getattr(resource, name) or ""})
        in {derive_key({name: value or ""}) for value in (former_value, record.values.get(name), "")}
        for name, former_value in record.former_values.items()
    )


def is_derived_key(key: str) -> bool:
    return key.startswith("bw-") and bool(DERIVED_KEY.fullmatch(key))


def is_different_work(values: FieldValues, resource: Resource) -> bool:
    """Return whether `values`, which have the key of `resource`, describe another work and not a correction."""
    if "title" not in values or (resource.doi and values.get("doi") == resource.doi.lower()):
        return False
    isbns, stored_isbns = extract_isbn13s(values.get("isbn", "")), extract_isbn13s(resource.isbn)
    if isbns & stored_isbns:
        return False
    authors_conflict, years_conflict = _has_author_conflict(values, resource), _has_year_conflict(values, resource)
    identifiers_conflict = bool(isbns and stored_isbns and "isbn" not in resource.corrected) or bool(
        values.get("doi") and resource.doi and "doi" not in resource.corrected
    )
    title = values["title"]
    if "title" in resource.corrected or tokenize_words(title) == tokenize_words(resource.title):
        return authors_conflict and (years_conflict or identifiers_conflict)
    if authors_conflict or not are_titles_similar(title, resource.title):
        return True
    keywords = compare_keywords(title, resource.title)
    if keywords.replaced_count:  # One author's "Quantum mechanics" and "Fluid mechanics", or a corrected word.
        return years_conflict or identifiers_conflict or keywords.replaced_count >= keywords.shared_count
    return years_conflict and identifiers_conflict and keywords.is_main_title_changed


def is_doi_collision(values: FieldValues, resource: Resource) -> bool:
    """Return whether `values` and `resource`, which share a DOI, describe different works.

    Chapters often have their book's DOI, and abstracts their supplement's.
    """
    first_pages = {_get_first_page(values.get("pages", "")), _get_first_page(resource.pages)}
    has_conflict = len(first_pages - {""}) == 2 or _has_author_conflict(values, resource)
    return has_conflict and not are_titles_similar(values["title"], resource.title)


def _has_author_conflict(values: FieldValues, resource: Resource) -> bool:
    """Return whether the authors mismatch. A field that a librarian corrected is expected to differ from its source."""
    return "authors" not in resource.corrected and has_author_mismatch(values.get("authors", ""), resource.authors)


def _has_year_conflict(values: FieldValues, resource: Resource) -> bool:
    return len({values.get("year"), resource.year} - {None}) == 2 and "year" not in resource.corrected


def _get_first_page(pages: str) -> str:
    return pages.partition("-")[0]
