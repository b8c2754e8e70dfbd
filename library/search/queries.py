"""Parsing of a catalogue search: words, quoted phrases, `author:`, `title:` and exclusion with `-`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from library.analysis.normalization import list_spellings
from library.formats import identifiers
from library.search.filter_queries import MAX_QUERY_LENGTH
from library.search.inverted.words import WordGroup, join_initials, split_groups

AUTHOR, TITLE = "author", "title"
MAX_WORDS = 32

_CLAUSE = re.compile(
    r"""(?P<minus>(?<!\S)-(?=[\w"“„«]))?
    (?:(?P<field>(?a:author|title)):\s*)?
    (?:["“„«](?P<quoted>[^"“”«»]*)["”“»]|(?P<unquoted>[^\s"“”„«»]+))""",
    re.VERBOSE | re.IGNORECASE,
)
_SINGLE_LETTERS = re.compile(r"(?<!\S)[^\W\d\u0e00-\U0010ffff](?: [^\W\d\u0e00-\U0010ffff])+(?![^\s,])")

type Term = tuple[WordGroup, ...]
"""The spellings of one word group. The first is without diacritics, and a second has digraphs for them."""


class Clause(NamedTuple):
    text: str
    terms: tuple[Term, ...]
    field: str
    """AUTHOR, TITLE, or empty for any field."""
    is_quoted: bool
    is_excluded: bool

    @property
    def is_required(self) -> bool:
        """Whether a result must match this clause, however close it is in meaning."""
        return not self.is_excluded and (self.is_quoted or bool(self.field))


class Query(NamedTuple):
    text: str
    identifier: str = ""
    """The DOI or ISBN-13 in `text`. Such a query has no clauses."""
    clauses: tuple[Clause, ...] = ()

    def join_clauses(self, *fields: str) -> str:
        """Return the text of the clauses that are not excluded and have one of `fields`."""
        return " ".join(clause.text for clause in self.clauses if not clause.is_excluded and clause.field in fields)


def parse_query(text: str) -> Query:
    """Parse `text`, which may be any string. It reads MAX_WORDS plain words, and as many in operators."""
    text = " ".join(text[:MAX_QUERY_LENGTH].encode(errors="replace").decode().split())
    if identifier := identifiers.extract_pasted_doi(text) or min(identifiers.extract_isbn13s(text), default=""):
        return Query(text, identifier)
    return Query(text, clauses=tuple(_iterate_clauses(text)))


def _iterate_clauses(text: str) -> Iterator[Clause]:
    # Operators have a limit of their own, so that many plain words before them do not disable them.
    remaining_counts = dict.fromkeys((False, True), MAX_WORDS)
    with_joined_initials = _SINGLE_LETTERS.sub(lambda match: match[0].replace(" ", "."), join_initials(text))
    for match in _CLAUSE.finditer(with_joined_initials):
        clause_text, terms = match["quoted"] or match["unquoted"] or "", []
        is_operator = bool(match["minus"] or match["field"] or match["quoted"])
        for spellings in zip(*map(split_groups, list_spellings(clause_text)), strict=False):
            if (limit := remaining_counts[is_operator]) > 0:
                terms.append(tuple(dict.fromkeys(group._replace(parts=group.parts[:limit]) for group in spellings)))
                remaining_counts[is_operator] -= len(spellings[0].parts)
        if terms:
            field = (match["field"] or "").lower()
            yield Clause(clause_text, tuple(terms), field, bool(match["quoted"]), bool(match["minus"]))
