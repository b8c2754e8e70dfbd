"""Comparison of titles and author lists, shared by the importer and duplicate detection."""

import re
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from library.formats.cleaning import split_values, tokenize_words

_GENERIC_TITLE_WORDS = """a an and the of in on to for from with de des du et la le les el y der die das und von zur
    introduction handbook principles history theory study studies guide"""
TITLE_STOP_WORDS = frozenset(_GENERIC_TITLE_WORDS.split())
MIN_TOKEN_OVERLAP = 0.5
MIN_CHARACTER_SIMILARITY = 0.8
MAX_COMPARED_CHARACTERS = 200
MIN_SPELLING_SIMILARITY = 0.75
MAX_COMPARED_KEYWORDS = 40
TRANSCRIBED_LETTERS = str.maketrans({"ø": "o", "æ": "a", "œ": "o", "ł": "l", "đ": "d", "ı": "i"})
TRANSCRIBED_UMLAUT = re.compile(r"e(?<=[aou]e)e*")


class KeywordComparison(NamedTuple):
    shared_count: int
    replaced_count: int
    """The number of keywords of one title in whose place the other has different ones. A respelling is shared."""
    is_main_title_changed: bool
    """Whether the keywords before the subtitles differ."""


def tokenize_folded(text: str) -> list[str]:
    """Return the tokens of `text` in a form in which `Müller`, `Mueller` and `Muller` are equal."""
    tokens = " ".join(tokenize_words(text))
    return TRANSCRIBED_UMLAUT.sub("", tokens if tokens.isascii() else tokens.translate(TRANSCRIBED_LETTERS)).split()


def compare_keywords(first_title: str, second_title: str) -> KeywordComparison:
    first, second = map(_extract_keywords, (first_title, second_title))
    first_main, second_main = (_extract_keywords(title.partition(":")[0]) for title in (first_title, second_title))
    first_only_count, second_only_count = _count_unmatched(first, second), _count_unmatched(second, first)
    return KeywordComparison(
        min(len(first) - first_only_count, len(second) - second_only_count),
        min(first_only_count, second_only_count),
        first_main != second_main,
    )


def _extract_keywords(title: str) -> set[str]:
    tokens = set(tokenize_words(title)[:MAX_COMPARED_KEYWORDS])
    return tokens - TITLE_STOP_WORDS or tokens


def _count_unmatched(keywords: set[str], other_keywords: set[str]) -> int:
    """Count the `keywords` that are not in `other_keywords`, even respelled, split or joined."""
    other_text = " ".join(other_keywords)
    return sum(
        not (keyword.isalpha() and keyword in other_text)
        and not get_close_matches(keyword, other_keywords, 1, MIN_SPELLING_SIMILARITY if keyword.isalpha() else 1)
        for keyword in keywords
    )


def are_titles_similar(first_title: str, second_title: str) -> bool:
    """Return whether the titles share `MIN_TOKEN_OVERLAP` of the shorter one's keywords, or have similar spelling."""
    token_lists = [tokenize_words(title) for title in (first_title, second_title)]
    first_keywords, second_keywords = (set(tokens) - TITLE_STOP_WORDS or set(tokens) for tokens in token_lists)
    shared_count = len(first_keywords & second_keywords)
    if shared_count and shared_count >= MIN_TOKEN_OVERLAP * min(len(first_keywords), len(second_keywords)):
        return True
    keywords = first_keywords | second_keywords
    first_text, second_text = (
        "".join(token for token in tokens if token in keywords)[:MAX_COMPARED_CHARACTERS] for tokens in token_lists
    )
    return SequenceMatcher(None, first_text, second_text, autojunk=False).ratio() >= MIN_CHARACTER_SIMILARITY


def has_author_mismatch(first_names: str, second_names: str) -> bool:
    """Return whether two `;`-separated name lists are both non-empty and have no author in common.

    An author is in common if a surname from either list occurs anywhere in the other. This tolerates a different
    name order (`Wang Wei` and `Wang, W.`) and a truncated compound surname. A shared initial is not a match.
    """
    if first_names == second_names:
        return False
    first_surnames, second_surnames = _collect_surnames(first_names), _collect_surnames(second_names)
    if not first_surnames or not second_surnames or first_surnames & second_surnames:
        return False
    first_tokens, second_tokens = (_drop_initials(tokenize_folded(names)) for names in (first_names, second_names))
    return first_surnames.isdisjoint(second_tokens) and second_surnames.isdisjoint(first_tokens)


def _collect_surnames(names: str) -> set[str]:
    """Return the last token before the comma in each of `names`, skipping trailing initials as in `Lind S`.

    `cleaning.extract_surnames` does not skip them, and cannot change because derived keys depend on it.
    """
    token_lists = (tokenize_folded(name.partition(",")[0]) for name in split_values(names))
    return {(_drop_initials(tokens) or tokens)[-1] for tokens in token_lists if tokens}


def _drop_initials(tokens: list[str]) -> list[str]:
    """Return `tokens` without single cased letters. One character of a caseless script, such as Han, is a name."""
    return [token for token in tokens if len(token) > 1 or not token.islower()]
