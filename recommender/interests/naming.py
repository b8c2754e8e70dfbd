"""Generation of an interest's name from its members."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from django.utils.text import capfirst

from jobs.prepared_queries import PreparedQuery
from jobs.translation import gettext as _
from library.analysis.analyzers import select_analyzer
from library.analysis.tokenization import tokenize_words
from library.lookups import InArray
from library.models.resources import Discipline, Resource, split_values
from recommender.data.terms import count_terms
from recommender.data.titles import MAX_LENGTH, extract_main_title, guess_languages, is_citable_word, truncate_text
from recommender.engine.scoring import Array
from recommender.models.interests import Topic

MAX_NAMING_MEMBERS = 30
"""Number of resources, and of topics, that a name is generated from."""
MAX_HEADINGS = 2
MAX_PHRASES = 3
TOKEN_PATTERN = re.compile(r"[^\W\d_][\w-]*|[^\w\s]")
SUBDIVISION_PATTERN = re.compile(r"\s*--\s*|\s+[-–—]\s+")
NOUN_CAPITALIZING_LANGUAGES = {"de", "lb"}

type Phrase = tuple[str, ...]
"""The tokens of a word, a word pair or a heading. Unlike stems, they are equal in records of different languages."""


class SurfaceForm(NamedTuple):
    text: str
    language: str


type Phrases = dict[Phrase, SurfaceForm]


class MemberText(NamedTuple):
    title: str
    subjects: str = ""
    language: str = ""
    discipline: str = ""


@dataclass(frozen=True)
class NameGenerator:
    resource_texts: Mapping[int, MemberText]
    idf: Array

    @classmethod
    def load(cls, resource_id_lists: Iterable[Sequence[int]], idf: Array) -> NameGenerator:
        """Return a generator for interests with `resource_id_lists`, without a query for each interest."""
        resource_ids = {pk for ids in resource_id_lists for pk in ids[:MAX_NAMING_MEMBERS]}
        return cls({pk: MemberText(*values) for pk, *values in _fetch_member_texts(resource_ids)}, idf)

    def generate_name(self, resource_ids: Sequence[int], topics: Sequence[Topic], used_names: Collection[str]) -> str:
        """Return the best name outside `used_names`. `resource_ids` and `topics` are most typical first."""
        members = [self.resource_texts[pk] for pk in resource_ids[:MAX_NAMING_MEMBERS] if pk in self.resource_texts]
        members += [MemberText(topic.title) for topic in topics[:MAX_NAMING_MEMBERS]]
        names = (name for name in self._propose_names(members) if name and name not in used_names)
        return next(names, _("Other works"))

    @cached_property
    def _discipline_names(self) -> Mapping[str, str]:
        return Discipline.load_names()

    def _propose_names(self, members: Sequence[MemberText]) -> Iterator[str]:
        """Yield names, best first: shared headings, shared phrases, a shared discipline, and then each title."""
        if len(members) > 1:
            yield join_shared_headings(members, self.idf)
            yield join_shared_phrases(members, self.idf)
            for slug, count in Counter(member.discipline for member in members if member.discipline).most_common(1):
                if 2 * count > len(members):
                    yield self._discipline_names[slug]
        for member in members:
            yield extract_main_title(member.title)


@PreparedQuery
def _fetch_member_texts(resource_ids: Collection[int]) -> QuerySet[Resource, Any]:
    return Resource.objects.filter(InArray("pk", resource_ids)).values_list("pk", *MemberText._fields)


def join_shared_headings(members: Sequence[MemberText], idf: Array) -> str:
    """Join the high-IDF subject headings that recur in `members`, or return "" if less than half have any of them."""
    member_headings = [_extract_headings(member) for member in members]
    selected = _select_phrases(member_headings, idf, MAX_HEADINGS, aggregate_idf=np.mean)
    return _join_surface_forms(selected, "; ") if _covers_half(selected, member_headings) else ""


def join_shared_phrases(members: Sequence[MemberText], idf: Array) -> str:
    """Join the high-IDF words and word pairs that recur in the titles and subject headings of `members`.

    Return "" if there are fewer than MAX_PHRASES and they occur in less than half of the members.
    """
    member_phrases = [_extract_phrases(member) for member in members]
    selected = _select_phrases(member_phrases, idf, MAX_PHRASES, aggregate_idf=np.sum)
    if len(selected) < MAX_PHRASES and not _covers_half(selected, member_phrases):
        return ""
    return _join_surface_forms(selected, ", ")


def _select_phrases(
    member_phrases: Sequence[Phrases], idf: Array, limit: int, aggregate_idf: Callable[[Array], float]
) -> Phrases:
    """Return up to `limit` recurring phrases, by count and IDF, that share no token.

    Each has its shortest spelling, which is the least inflected: "Lernen" and not "Lernens".
    """
    forms: Phrases = {}
    for phrase, form in chain.from_iterable(phrases.items() for phrases in member_phrases):
        forms[phrase] = min(forms.get(phrase, form), form, key=lambda candidate: len(candidate.text))
    counts, scores = Counter(phrase for phrases in member_phrases for phrase in phrases), {}
    for phrase, count in counts.items():
        if count > 1 and (terms := count_terms(forms[phrase].text, language=forms[phrase].language)):
            scores[phrase] = (count - 1) * aggregate_idf(idf[list(terms)])
    selected: Phrases = {}
    for phrase in sorted(scores, key=lambda phrase: -scores[phrase]):
        if len(selected) < limit and not any(set(phrase) & set(other) for other in selected):
            selected[phrase] = forms[phrase]
    return selected


def _covers_half(selected: Phrases, member_phrases: Sequence[Phrases]) -> bool:
    return 2 * sum(not phrases.keys().isdisjoint(selected) for phrases in member_phrases) >= len(member_phrases)


def _join_surface_forms(phrases: Phrases, separator: str) -> str:
    """Join as many of `phrases` as fit in MAX_LENGTH."""
    texts = [form.text for form in phrases.values()]
    while len(texts) > 1 and len(separator.join(texts)) > MAX_LENGTH:
        texts.pop()
    return truncate_text(capfirst(separator.join(texts)))


def _extract_headings(member: MemberText) -> Phrases:
    """Return each subject heading of `member`, without its subdivisions."""
    if not member.subjects:
        return {}
    headings = (SUBDIVISION_PATTERN.split(heading)[0].rstrip(". ") for heading in split_values(member.subjects))
    language = select_analyzer(member.title, member.language).language
    languages = guess_languages(member.subjects, member.language)
    return {phrase: SurfaceForm(text, language) for text in headings if (phrase := _tokenize_phrase(text, languages))}


def _extract_phrases(member: MemberText) -> Phrases:
    """Return each content word of `member`, and each adjacent pair of them."""
    words = TOKEN_PATTERN.findall(f"{member.title} ; {member.subjects}")
    language = select_analyzer(member.title, member.language).language
    languages = guess_languages(member.title, member.language) | guess_languages(member.subjects, member.language)
    if language not in NOUN_CAPITALIZING_LANGUAGES:
        words = list(map(_normalize_case, words))
    unigrams = [(_tokenize_phrase(word, languages), word) for word in words]
    bigrams = [
        (left_phrase + right_phrase, f"{left_word} {right_word}")
        for (left_phrase, left_word), (right_phrase, right_word) in pairwise(unigrams)
        if left_phrase and right_phrase
    ]
    return {phrase: SurfaceForm(text, language) for phrase, text in (*unigrams, *bigrams) if phrase}


@lru_cache(maxsize=2**16)
def _tokenize_phrase(text: str, languages: frozenset[str]) -> Phrase:
    """Return the tokens of the words of `text` that name a subject."""
    words = (word for word in TOKEN_PATTERN.findall(text) if is_citable_word(word, languages))
    return tuple(tokenize_words(" ".join(words)))


def _normalize_case(word: str) -> str:
    """Lowercase `word`, unless it has a capital after its first letter, as in "EU" and "mRNA"."""
    return word if word[1:] != word[1:].lower() else word.lower()
