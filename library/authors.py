"""Comparison of authors' and journals' names across their spellings, and the tokens by which they are indexed."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from library.analysis.normalization import fold_text, list_spellings
from library.analysis.tokenization import UNSPACED_LETTERS
from library.formats.names import MAX_NAME_LENGTH, SUFFIX, is_organisation, strip_life_dates
from library.models.resources import Resource, split_values
from library.tokens.hashing import PLACEHOLDER_AUTHORS

AUTHOR_FIELDS = ("authors", "editors", "other_names")
MAX_NAMES_PER_RESOURCE = 5000
JOURNAL_TYPES = (Resource.Type.ARTICLE, Resource.Type.OTHER)
"""The types whose `container` is a journal, and not a book."""
PARTICLES = frozenset({"da", "de", "del", "della", "den", "der", "di", "dos", "du", "la", "le", "ten", "van", "von"})

_get_author_fields = attrgetter(*AUTHOR_FIELDS)
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0df3])+")
_APOSTROPHE = re.compile("['’‘`ʼ]")
_QUALIFIER = re.compile(rf"\([^()]*\)|,? {SUFFIX}(?=,|$)")
_JOINED_INITIALS = re.compile(r"\b[A-Z]{2,3}\b")
_TRAILING_INITIALS = re.compile(r"(?<=[^\W_]{2}) (?=(?:[A-Z]\b\.?[ -]?)+$)")
_UNSPACED_LETTER = re.compile(f"[{UNSPACED_LETTERS}]")


class NameForm(NamedTuple):
    """One folded spelling of a name. An organisation's name, or one without given names, is all in `surname`."""

    surname: str
    """The last word of the family name."""
    given_names: tuple[str, ...] = ()
    surname_prefixes: frozenset[str] = frozenset()
    """The other words of a compound family name, without particles."""

    @property
    def token(self) -> str:
        """The index token, which all compatible forms share."""
        return _compute_token(f"author {self.surname} {self.given_names[0][0] if self.given_names else ''}")

    def is_compatible(self, other: NameForm) -> bool:
        """Return whether both can name one person: an initial stands for a name, and middle names may be omitted."""
        if self.surname != other.surname or not (self.given_names and other.given_names):
            return self == other
        prefixes = self.surname_prefixes | other.surname_prefixes
        if any(not prefixes <= {*form.surname_prefixes, *form.given_names} for form in (self, other)):
            return False
        if "".join(self.given_names) == "".join(other.given_names):
            return True
        middle_names = (
            [name for name in form.given_names[1:] if name not in prefixes | PARTICLES] for form in (self, other)
        )
        shorter, longer = sorted(middle_names, key=len)
        remaining = iter(longer)
        return _is_same_given_name(self.given_names[0], other.given_names[0]) and all(
            any(_is_same_given_name(name, candidate) for candidate in remaining) for name in shorter
        )


@lru_cache(maxsize=100_000)
def parse_name(name: str) -> tuple[NameForm, ...]:
    """Return a form for each spelling of `name`, or none if it identifies nobody.

    `name` is `Family, Given`, `Given Family` or `Family AB`.
    """
    name = _APOSTROPHE.sub("", name[:MAX_NAME_LENGTH])
    if " ".join(sorted(_WORD.findall(fold_text(name)))) in PLACEHOLDER_AUTHORS:
        return ()
    if is_organisation(name) or _UNSPACED_LETTER.search(name):
        return tuple(NameForm("".join(_WORD.findall(spelling))) for spelling in list_spellings(name))
    name = _QUALIFIER.sub("", strip_life_dates(name)).strip() or name
    if not name.isupper():
        name = _JOINED_INITIALS.sub(lambda match: " ".join(match[0]), name) if not _has_capital_surname(name) else name
    if "," not in name:
        name = _TRAILING_INITIALS.sub(", ", name, count=1)
    return tuple(filter(None, map(_parse_spelling, list_spellings(name))))


def is_same_author(first_name: str, second_name: str) -> bool:
    """Return whether the names can denote one author. Namesakes cannot be told apart."""
    return any(first.is_compatible(second) for first in parse_name(first_name) for second in parse_name(second_name))


def list_name_variants(name: str) -> list[str]:
    """Return `name`, and its readings with the family name first, or without a second family name."""
    family, separator, given = name.partition(",")
    if separator:
        return [name, f"{family} {given}", *(f"{word},{given}" for word in family.replace("-", " ").split())]
    words = name.split()
    variants = [f"{' '.join(words[:index])}, {' '.join(words[index:])}" for index in range(1, min(len(words), 4))]
    return [name, *variants, *([" ".join(words[:-1])] if len(words) > 2 else [])]


def list_author_names(resource: Any) -> list[str]:
    """Return the names in the AUTHOR_FIELDS of `resource`, which is any object that has them."""
    return split_values(";".join(filter(None, _get_author_fields(resource))))[:MAX_NAMES_PER_RESOURCE]


def compute_author_key(name: str) -> str:
    """Return a key that is equal for names that differ only in case, accents, punctuation or order, or else ""."""
    forms = parse_name(name)
    words = [*forms[0].given_names, *sorted(forms[0].surname_prefixes), forms[0].surname] if forms else []
    return _compute_token(" ".join(words)) if words else ""


def compute_journal_token(name: str) -> str:
    """Return the index token of the journal `name`, ignoring case, accents, punctuation and "The", or else ""."""
    words = _WORD.findall(fold_text(name[:MAX_NAME_LENGTH].replace("&", " and ")))
    return _compute_token("journal " + "".join(words[words[0] == "the" :])) if words else ""


def generate_byline_tokens(resource: Resource) -> Iterator[str]:
    """Yield the index tokens of the names and the container of `resource`."""
    for name in list_author_names(resource):
        yield from _list_name_tokens(name)
    if resource.container and (journal_token := compute_journal_token(resource.container)):
        yield journal_token


@lru_cache(maxsize=100_000)
def _list_name_tokens(name: str) -> list[str]:
    return [form.token for form in parse_name(name)]


def _has_capital_surname(name: str) -> bool:
    """Return whether `name` starts like `LI, Wei`, where the capitals are a family name and not initials."""
    return bool(_JOINED_INITIALS.fullmatch(name.partition(",")[0]))


def _parse_spelling(folded_name: str) -> NameForm | None:
    family, separator, given = folded_name.partition(",")
    if not separator:
        given, _separator, family = folded_name.strip().rpartition(" ")
    family_words, given_names = _WORD.findall(family), tuple(_WORD.findall(given))
    if not (family_words and given_names):
        return NameForm(joined) if (joined := "".join([*family_words, *given_names])) else None
    return NameForm(family_words[-1], given_names, frozenset(family_words[:-1]) - PARTICLES)


def _is_same_given_name(first: str, second: str) -> bool:
    return first in (second, second[0]) or second == first[0]


def _compute_token(text: str) -> str:
    """Hash `text`. The prefix keeps a search for the start of a word, such as "face", from matching the digits."""
    return "0x" + hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
