"""The searchable fields of a resource, and the tokens that the full-text table stores for it."""

import hashlib
import re
from operator import attrgetter
from typing import Any

from library.analysis.normalization import fold_han_variants, fold_text
from library.analysis.tokenization import tokenize_words
from library.authors import generate_byline_tokens
from library.formats import identifiers
from library.models.resources import Resource, split_values

TITLE_FIELDS = ("title", "other_titles")
NAME_FIELDS = ("authors", "editors", "translators", "other_names")
SECTIONS = (TITLE_FIELDS, (*NAME_FIELDS, "subjects"), ("container", "publisher", "year"), ("abstract", "contents"))
"""The tokenized fields of each column of the full-text table."""

IDENTIFIER_FIELDS = ("key", "doi", "isbn", "issn", "shelfmark", "url")
INDEXED_FIELDS = (*(name for section in SECTIONS for name in section), *IDENTIFIER_FIELDS)
MAX_SECTION_LENGTH = 30_000
MAX_TITLE_LENGTH = 1000
MAX_VALUES = 100
MIN_ISBN_LENGTH = 10

_SECTION_GETTERS = [attrgetter(*section) for section in SECTIONS]
_INSIGNIFICANT_CHARACTERS = re.compile(r"[^\w+#]+")
_INSIGNIFICANT_BYTES = bytes(byte for byte in range(128) if _INSIGNIFICANT_CHARACTERS.match(chr(byte)))
_SUBTITLE_SEPARATOR = re.compile(r"[:(]| [-–=/;] ")

type Document = list[list[str]]
"""The tokens of each of SECTIONS, followed by the list of exact-match tokens."""


def build_document(resource: Resource) -> Document:
    document = []
    for get_values in _SECTION_GETTERS:
        texts = [str(value)[:MAX_SECTION_LENGTH] for value in get_values(resource) if value]
        document.append(tokenize_text(" ".join(texts)) if texts else [])
    titles = list_titles(resource)
    exact_texts = dict.fromkeys([*titles, *map(extract_main_title, titles), *list_identifiers(resource)])
    exact_tokens = [*map(compute_exact_token, filter(None, exact_texts)), *generate_byline_tokens(resource)]
    return [*document, list(dict.fromkeys(exact_tokens))]


def tokenize_text(text: str) -> list[str]:
    """Return the plain tokens of `text`. Neither database is given anything that it could read as syntax."""
    return tokenize_words(fold_han_variants(text)) if text else []


def compute_exact_token(text: str) -> str:
    """Hash a whole title or identifier into one token, ignoring case, diacritics, punctuation and spacing."""
    folded = fold_text(text) if text.isascii() else _INSIGNIFICANT_CHARACTERS.sub("", fold_text(text))
    return hashlib.blake2b(folded.encode().translate(None, _INSIGNIFICANT_BYTES), digest_size=8).hexdigest()


def list_titles(resource: Any) -> list[str]:
    """Return the title and the other titles of `resource`, which is any object with the INDEXED_FIELDS."""
    if not resource.other_titles:
        return [resource.title[:MAX_TITLE_LENGTH]]
    return [title[:MAX_TITLE_LENGTH] for title in (resource.title, *split_values(resource.other_titles)[:MAX_VALUES])]


def extract_main_title(title: str) -> str:
    return _SUBTITLE_SEPARATOR.split(title, maxsplit=1)[0]


def list_identifiers(resource: Any) -> list[str]:
    """Return the key, DOI, handles, ISSNs, shelfmarks and ISBN-13s of `resource`, any object with INDEXED_FIELDS."""
    key, texts = resource.key, [resource.key, resource.doi]
    if "/" in key:
        texts += (identifiers.extract_doi(key), identifiers.extract_handle(key))
    if resource.url:
        texts.append(identifiers.extract_handle(resource.url))
    if resource.issn or resource.shelfmark:
        texts += f"{resource.issn};{resource.shelfmark}".split(";")[:MAX_VALUES]
    if resource.isbn or len(key) >= MIN_ISBN_LENGTH:
        texts += sorted(identifiers.extract_isbn13s(f"{resource.isbn[:MAX_SECTION_LENGTH]}; {key}"))
    return list(dict.fromkeys(filter(None, texts)))
