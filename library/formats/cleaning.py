"""Normalization of field values to the canonical form that the catalogue stores."""

import datetime
import html
import re
import unicodedata

from jobs.translation import gettext as _
from library.formats.errors import InvalidRecordError

INVISIBLE_CHARACTERS = re.compile(
    r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]"
)
INLINE_TAG = re.compile(
    r"</?(?:(?:jats|mml):[\w-]+|i|b|u|a|em|strong|su[bp]|inf|span|sc|scp|italic|bold|font)(?:\s[^<>=]*=[^<>]*)?/?>",
    re.I,
)
BLOCK_TAG = re.compile(
    r"</?(?:(?:jats:)?(?:p|sec|title|list-item)|br|div|h[1-6]|li|ul|ol)(?:\s[^<>=]*=[^<>]*)? ?/?>", re.I
)
HTML_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
NAME_WITH_INITIALS = re.compile(r"([^,]{2,80}) ((?:[^\W\da-z_]\.-?){1,5})")
YEAR = re.compile(r"(?<!\d)(1\d{3}|2[01]\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
NUMBER = re.compile(r"-?\d{1,5}(\.\d+)?(e\+?\d\d?)?|\d,\d{3}", re.IGNORECASE)
SCIENTIFIC_NOTATION = re.compile(r"(\d)(?:[.,](\d+))?E\+(\d\d?)")
VALID_YEARS = range(-3000, 2201)
SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
SPREADSHEET_DATE_SERIALS = range(10_000, 60_000)
HTTP_URL = re.compile(r"https?://[^\s|/][^\s|]*", re.IGNORECASE)
URL_ESCAPES = str.maketrans({"{": "%7B", "}": "%7D", "\\": "%5C"})
ACCENT = re.compile("[\u0300-\u036f]")
WORD = re.compile(r"[^\W_]+[+#]*")
ASCII_FOLDING = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
"""A table for `bytes.translate`: letters become lowercase, and punctuation becomes a space."""


def normalize_text(value: str) -> str:
    """Return `value` in NFC, with whitespace collapsed and invisible characters removed."""
    if not value.isprintable() or "\xad" in value:
        value = INVISIBLE_CHARACTERS.sub("", value)
    elif value.isascii() and "  " not in value:
        return value.strip()
    return " ".join(unicodedata.normalize("NFC", value).split())


def strip_markup(value: str) -> str:
    """Unescape HTML entities in `value` and remove known HTML and JATS tags. `a < b` and `<T>` are preserved."""
    if "&" in value:
        value = HTML_ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
    return INLINE_TAG.sub("", BLOCK_TAG.sub(" ", value)) if "<" in value else value


def split_values(value: str) -> list[str]:
    """Split a multi-valued field at `;` or `||`, dropping empty parts."""
    if ";" not in value and "|" not in value:
        return [stripped] if (stripped := value.strip()) else []
    return [stripped for part in value.replace("||", ";").split(";") if (stripped := part.strip())]


def normalize_name(name: str) -> str:
    """Convert a personal `name` such as `Liu R.` or `Liu,R.` to `Liu, R.`."""
    if match := NAME_WITH_INITIALS.fullmatch(name):
        return f"{match[1]}, {match[2]}"
    parts = (part.strip() for part in name.split(","))
    return ", ".join(part for part in parts if part and part != "null")


def parse_year(value: str) -> int | None:
    """Return the year in `value`, or None. Accepts `2011 Jun`, `c1999.`, `31/12/2020`, `-720` and date serials."""
    value = unicodedata.normalize("NFKC", value).replace("\u2212", "-")
    if NUMBER.fullmatch(value):
        number = float(value.replace(",", ""))
        if int(number) in SPREADSHEET_DATE_SERIALS:
            return (SPREADSHEET_EPOCH + datetime.timedelta(number)).year
        if number.is_integer() or abs(number) > 100:
            return int(number) if int(number) in VALID_YEARS and number else None
        return None
    if bce_match := re.fullmatch(r"(\d{1,4}) ?B\.?C\.?(E\.?)?", value, re.IGNORECASE):
        return parse_year(f"-{bce_match[1]}")
    return int(match[1]) if (match := YEAR.search(value)) else None


def normalize_number(value: str) -> str:
    """Convert spreadsheet notations (`12.0`, `1.2E+1`, full-width digits) to `12`. Return other text unchanged."""
    if value.isdecimal():
        return unicodedata.normalize("NFKC", value)
    if value.endswith(".0") and value[:-2].isdigit():
        return value[:-2]
    if "E+" in value and (match := SCIENTIFIC_NOTATION.fullmatch(value)) and len(match[2] or "") == int(match[3]):
        return match[1] + (match[2] or "")
    return value


def normalize_identifier(value: str) -> str:
    """Restore a key or username that a spreadsheet formatted as a number.

    Raise `InvalidRecordError` if `value` was rounded, because it is then ambiguous.
    """
    value = normalize_number(value)
    if "E+" in value and SCIENTIFIC_NOTATION.fullmatch(value):
        message = _("A spreadsheet has rounded an identifier to %s. Format the column as text.")
        raise InvalidRecordError(message % value)
    return value


def normalize_pages(value: str) -> str:
    """Convert `12 -- 19` to `12-19`, and placeholders such as `n/a` to an empty string."""
    value = re.sub(" ?(?:[-\u2010-\u2015] ?)+", "-", value).strip("-")
    return "" if re.match(r"no pagination|n/a\b|n\.pag", value, re.IGNORECASE) else value


def format_page_range(first_page: str, last_page: str) -> str:
    if first_page and last_page and last_page != first_page and "-" not in first_page:
        return f"{first_page}-{last_page}"
    return first_page or last_page


def extract_url(value: str) -> str:
    """Return the first HTTP(S) URL in `value`, or an empty string. Other schemes are unsafe to render as links."""
    match = HTTP_URL.search("https://" + value if value.startswith("www.") else value)
    return match[0].rstrip(";").translate(URL_ESCAPES) if match else ""


def tokenize_words(value: str) -> list[str]:
    """Split a title or name into case-folded tokens without accents or punctuation."""
    if not value.isascii():
        value = ACCENT.sub("", unicodedata.normalize("NFKD", value))
    elif "+" not in value and "#" not in value:  # Several times faster than the pattern.
        return value.encode().translate(ASCII_FOLDING).decode().split()
    return WORD.findall(value.casefold())


def extract_surnames(names: str) -> list[str]:
    """Return one token per name: `Knuth, Donald E.; Leslie Lamport` gives `["knuth", "lamport"]`."""
    return [tokens[-1] for name in split_values(names) if (tokens := tokenize_words(name.partition(",")[0]))]
