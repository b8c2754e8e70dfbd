"""The output of every reader: a normalized `Record`, or a `Rejection` with its location and cause."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from itertools import filterfalse
from typing import Any, NamedTuple

from jobs.translation import gettext as _
from library.classmarks import find_invalid_ddc_numbers
from library.degrees import Degree
from library.formats import cleaning, identifiers, limits, vocabulary
from library.formats.degree_cells import parse_degrees
from library.formats.errors import InvalidRecordError
from library.formats.repairs import CONTRIBUTOR_FIELDS as CONTRIBUTOR_FIELDS
from library.formats.repairs import repair_text_fields

BIBLIOGRAPHIC_FIELDS = (
    *("title", *CONTRIBUTOR_FIELDS, "year", "type", "container", "volume", "issue", "pages", "edition", "publisher"),
    *("doi", "isbn", "issn", "url", "language", "abstract", "subjects", "ddc", "lcc", "shelfmark"),
    *("other_titles", "other_names", "contents", "udc", "corporate_names", "thesis_level"),
)
KEY_FIELDS = (
    *("title", *CONTRIBUTOR_FIELDS, "year", "container", "volume", "issue", "pages", "edition", "publisher"),
    *("doi", "isbn", "url"),
)
"""The fields from which a key is derived."""
FLAG_FIELDS = ("withdrawn", "pinned")
VALIDATED_FIELDS = ("year", "doi", "isbn", "issn", "url")
"""Fields in which an invalid value is dropped with a warning."""
BOOLEANS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
GROUPED_DIGITS = re.compile(r"\d{1,3}([,.'’ ]\d{3}){2,4}")
MISSING_VALUE = re.compile(
    r"\W*(n\W*[ad]|s\W*d|none|null|nan|unknown|undated|in press|forthcoming|0+)?\W*", re.IGNORECASE
)
MIN_UNPADDED_ISBN_LENGTH = 7
MOJIBAKE = re.compile(r"[a-z]Ã[¡-¿]|Ã[¡-¿][a-z]|â€[™œ“”˜]|(?:[ÐÑ][^\0-\x7f]){3}")
"""UTF-8 that was decoded as Windows-1252."""

type RawFields = Mapping[str, str | Sequence[str]]
"""Unnormalized text, keyed by the names in `BIBLIOGRAPHIC_FIELDS` and `FLAG_FIELDS`, or by `id`, `disciplines`,
`discipline_sources`, `certainty` or `standard_number` (an ISBN or an ISSN)."""

type ExportRow = Mapping[str, str]
"""The input of every writer: one resource as single-line text, keyed by the columns of the catalogue CSV."""


class Withdrawal(StrEnum):
    """Why a record is withdrawn. The values are stored in `Holding.withdrawal`."""

    DELETED = "deleted"
    SUPPRESSED = "suppressed"
    MISSING = "missing"
    FLAGGED = "flagged"
    """The record has a `withdrawn` field, as in an export. Only another such field reverses it."""


@dataclass(slots=True)
class Record:
    location: str
    key: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    """The non-blank bibliographic fields."""
    degrees: list[Degree] = field(default_factory=list)
    certainty: float | None = None
    withdrawn: bool | None = None
    """False if the source states that the record is live, None if the format does not tell."""
    pinned: bool | None = None
    withdrawal: Withdrawal = Withdrawal.DELETED
    aliases: Sequence[str] = ()
    """The library system's own numbers for the record, which may include `key`."""
    collections: Sequence[str] = ()
    """The names of the reference manager's collections or groups that hold the record. They are never catalogued."""
    is_librarian_decision: bool = False
    """True for a librarian's instruction to retag or withdraw, False for metadata from a source."""
    warnings: list[str] = field(default_factory=list)
    former_values: dict[str, Any] = field(default_factory=dict)
    """Those of `KEY_FIELDS` that the first release read differently, with its values (None for a blank)."""

    def get_former_reading(self) -> dict[str, Any]:
        """Return the non-blank `values` as the first release read them."""
        return {name: value for name, value in (self.values | self.former_values).items() if value}

    def set_former_reading(self, values: Mapping[str, Any]) -> None:
        self.former_values = {
            name: values.get(name) for name in KEY_FIELDS if values.get(name) != self.values.get(name)
        }


class Rejection(NamedTuple):
    location: str
    cause: str
    key: str | None = None
    """The rejected record's key: empty if it has none, None if it could not be read."""


type Entry = Record | Rejection


def assign_collections(entry: Entry, names: Iterable[str]) -> Entry:
    """Return `entry` with the distinct, non-blank `names` as its collections, if it is a `Record`."""
    collections = list(dict.fromkeys(filter(None, map(cleaning.normalize_text, names))))
    return replace(entry, collections=collections) if collections and isinstance(entry, Record) else entry


def _deduplicate_values(value: str) -> str:
    return "; ".join(dict.fromkeys(cleaning.split_values(value)))


def _normalize_isbns(value: str) -> str:
    """Return the valid ISBNs in `value`, undoing a spreadsheet's digit grouping and removal of leading zeros."""
    number = re.sub(r"\D", "", value) if GROUPED_DIGITS.fullmatch(value) else cleaning.normalize_number(value)
    if number.isdigit() and len(number) >= MIN_UNPADDED_ISBN_LENGTH:
        number = number.zfill(10)
    return "; ".join(identifiers.extract_isbns(number))


FIELD_NORMALIZERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(CONTRIBUTOR_FIELDS, lambda value: "; ".join(cleaning.split_values(value))),
    **dict.fromkeys(("subjects", "ddc", "lcc", "udc"), _deduplicate_values),
    **dict.fromkeys(("other_titles", "other_names", "corporate_names"), _deduplicate_values),
    **dict.fromkeys(("volume", "issue"), cleaning.normalize_number),
    "year": cleaning.parse_year,
    "type": vocabulary.normalize_resource_type,
    "thesis_level": vocabulary.normalize_thesis_level,
    "language": vocabulary.normalize_language,
    "pages": cleaning.normalize_pages,
    "url": cleaning.extract_url,
    "doi": identifiers.extract_doi,
    "isbn": _normalize_isbns,
    "issn": lambda value: "; ".join(identifiers.extract_issns(value)),
}


def build_entry(
    location: str,
    raw_fields: RawFields,
    *,
    verbatim: bool = False,
    is_export: bool = False,
    is_direct_order: bool = False,
    require_title: bool = True,
    former_fields: RawFields | None = None,
) -> Entry:
    """Normalize and validate `raw_fields`, and return a `Record` or a `Rejection`.

    With `verbatim`, the text follows the catalogue's conventions, so markup and the spelling of names are preserved.
    With `is_export`, Bookwheel wrote it, so nothing is repaired. With `is_direct_order`, names are not inverted.
    Without `require_title`, a record that has an `id` may omit its title.
    `former_fields` overrides `raw_fields` with what the first release read. Stored derived keys depend on it.
    """
    texts = former_texts = _clean_fields(raw_fields, verbatim)
    if former_fields and any((value or "") != (raw_fields.get(name) or "") for name, value in former_fields.items()):
        former_texts = _clean_fields({**raw_fields, **former_fields}, verbatim)
    if not is_export:
        texts = repair_text_fields(texts, is_direct_order=is_direct_order)
    try:
        _validate_fields(texts, require_title)
        key = cleaning.normalize_identifier(texts.get("id", ""))
        values, warnings = _normalize_values(texts)
        former_values = {} if former_texts == texts else _find_former_values(former_texts, texts, values)
        has_degrees = "disciplines" in texts or "discipline_sources" in texts
        return Record(
            location,
            key,
            values,
            parse_degrees(texts.get("disciplines", ""), texts.get("discipline_sources", "")) if has_degrees else [],
            certainty=_parse_certainty(texts.get("certainty", "")),
            withdrawn=_parse_flag("withdrawn", texts["withdrawn"]) if "withdrawn" in texts else None,
            pinned=_parse_flag("pinned", texts["pinned"]) if "pinned" in texts else None,
            withdrawal=Withdrawal.FLAGGED if "withdrawn" in texts else Withdrawal.DELETED,
            warnings=warnings,
            former_values=former_values,
        )
    except InvalidRecordError as error:
        return Rejection(location, str(error), _get_rejected_key(texts))


def _get_rejected_key(texts: Mapping[str, str]) -> str | None:
    """Return the `Rejection.key` for `texts`. A titled record without `id` may have a derived key."""
    try:
        return cleaning.normalize_identifier(texts.get("id", "")) or (None if "title" in texts else "")
    except InvalidRecordError:
        return None


def _clean_fields(raw_fields: RawFields, verbatim: bool) -> dict[str, str]:
    texts = {name: text for name, value in raw_fields.items() if value and (text := _clean_text(name, value, verbatim))}
    return texts if verbatim else _repair_fields(texts)


def _clean_text(field_name: str, value: str | Sequence[str], verbatim: bool) -> str:
    text = value if isinstance(value, str) else "; ".join(filter(None, value))
    preserve_markup = verbatim or field_name in ("id", "doi", "url")
    return cleaning.normalize_text(text if preserve_markup else cleaning.strip_markup(text))


def _repair_fields(texts: Mapping[str, str]) -> dict[str, str]:
    """Return `texts` with names normalized, an ISSN moved out of `isbn`, and a missing DOI taken from `url`."""
    repaired = dict(texts)
    for role in texts.keys() & {*CONTRIBUTOR_FIELDS, "corporate_names"}:
        repaired[role] = "; ".join(map(cleaning.normalize_name, cleaning.split_values(texts[role])))
    if "isbn" in texts and not _normalize_isbns(texts["isbn"]) and identifiers.extract_issns(texts["isbn"]):
        repaired["standard_number"] = repaired.pop("isbn")
    url = texts.get("url", "")
    if not identifiers.extract_doi(texts.get("doi", "")) and (match := identifiers.DOI_RESOLVER_URL.search(url)):
        repaired["doi"] = cleaning.extract_url(url[match.start() :])
    return repaired


def _find_former_values(
    former_texts: Mapping[str, str], texts: Mapping[str, str], values: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the normalized `KEY_FIELDS` of `former_texts` that differ from `values`, which come from `texts`."""
    former_values = {
        name: FIELD_NORMALIZERS.get(name, str)(former_texts.get(name, "")) or None
        for name in KEY_FIELDS
        if former_texts.get(name) != texts.get(name)
    }
    return {name: value for name, value in former_values.items() if value != values.get(name)}


def _validate_fields(texts: Mapping[str, str], require_title: bool) -> None:
    if sum(map(len, texts.values())) > limits.MAX_RECORD_SIZE:
        raise InvalidRecordError(limits.format_record_size_error())
    if "title" not in texts and (require_title or "id" not in texts):
        raise InvalidRecordError(_("The record has no title."))
    if len(texts.get("title", "")) > limits.MAX_TITLE_LENGTH:
        raise InvalidRecordError(_("The title is longer than the limit of %d characters.") % limits.MAX_TITLE_LENGTH)


@lru_cache(maxsize=1000)
def _select_normalizers(field_names: tuple[str, ...]) -> list[tuple[str, Callable[[str], Any]]]:
    """Return each bibliographic field among `field_names` and its normalizer, in the order of BIBLIOGRAPHIC_FIELDS."""
    return [(name, FIELD_NORMALIZERS.get(name, str)) for name in BIBLIOGRAPHIC_FIELDS if name in field_names]


def _normalize_values(texts: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """Return the normalized bibliographic fields of `texts`, and warnings about invalid or corrupt values."""
    values: dict[str, Any] = {}
    warnings = []
    for name, normalize_value in _select_normalizers(tuple(texts)):
        if text := texts[name]:
            if value := normalize_value(text):
                values[name] = value
            elif name in VALIDATED_FIELDS and not MISSING_VALUE.fullmatch(text[:80]):
                message = _("“%(value)s” is not a valid %(field)s, and was left out.")
                warnings.append(message % {"value": text[:80], "field": name})
    if values.get("type") == "thesis" and (level := vocabulary.normalize_thesis_level(texts["type"])):
        values.setdefault("thesis_level", level)
    if text := texts.get("standard_number", ""):
        numbers_by_field = {"isbn": identifiers.extract_isbns(text), "issn": identifiers.extract_issns(text)}
        values = {name: "; ".join(numbers) for name, numbers in numbers_by_field.items() if numbers} | values
    return values, warnings + list(_generate_warnings(texts))


def _generate_warnings(texts: Mapping[str, str]) -> Iterator[str]:
    """Yield a warning for each suspect value in `texts` that is stored nevertheless."""
    if "ddc" in texts:
        yield from map(format_ddc_warning, find_invalid_ddc_numbers(texts["ddc"]))
    if not (non_ascii_text := " ".join(filterfalse(str.isascii, texts.values()))):
        return
    if "\ufffd" in non_ascii_text:
        yield _("Some characters are damaged or not in the file's encoding, and show as \ufffd.")
    if any(lead in non_ascii_text for lead in "Ã€ÐÑ") and (match := MOJIBAKE.search(non_ascii_text)):
        yield _("“%s” looks like UTF-8 that was read in another encoding. Export the file again as UTF-8.") % match[0]


def format_ddc_warning(classmark: str) -> str:
    return _("“%s” is not a Dewey number, such as 340.1, so it gives no discipline.") % classmark[:80]


def _parse_certainty(text: str) -> float | None:
    """Return `text` as a number in [0, 1], or None if it is not one."""
    return float(text.replace(",", ".")) if text and re.fullmatch(r"0[.,]\d+|[01]|1[.,]0+", text) else None


def _parse_flag(field_name: str, text: str) -> bool | None:
    """Return `text` as a boolean, or None if it is blank. Raise `InvalidRecordError` for any other value."""
    if not (token := text.casefold().removesuffix(".0").rstrip(".")):
        return None
    if token not in BOOLEANS:
        message = _("“%(flag)s” should be yes or no, not “%(word)s”.")
        raise InvalidRecordError(message % {"flag": field_name, "word": token[:80]})
    return BOOLEANS[token]
