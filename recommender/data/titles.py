"""The parts of titles that explanations and interest names cite."""

import re
from collections.abc import Collection
from functools import lru_cache

from library.analysis.analyzers import is_displayable, select_analyzer
from library.analysis.normalization import fold_text
from library.analysis.tokenization import split_words

MAX_LENGTH = 60
MIN_WORD_LENGTH = 3
GENERIC_WORDS = frozenset(
    fold_text(
        "advanced advances approach approaches basic basics companion concise conference edition essentials "
        "fundamentals guide handbook introduction new perspective perspectives principles proceedings recent selected "
        "studies study using volume "
        "approche approches édition éléments essai essais étude études manuel nouveau nouveaux nouvelle nouvelles "
        "petit petite précis principes tome traité "
        "auflage band beispiel beiträge einführung grundlagen handbuch lehrbuch leitfaden neue neuen teil"
    ).split()
)
"""Folded words that describe a publication and not its subject."""
SUBTITLE_PATTERN = re.compile(r"\s*(?::\s|\s[/;=–—-]\s|\s[(\[]|：|,\s+(?:vol(?:ume|\.)|part|band)\s)", re.IGNORECASE)


def extract_main_title(title: str) -> str:
    """Return `title` without its subtitle or trailing ISBD punctuation, truncated to MAX_LENGTH characters."""
    return truncate_text(SUBTITLE_PATTERN.split(f"{title} ", maxsplit=1)[0].strip() or title)


def truncate_text(text: str) -> str:
    """If `text` exceeds MAX_LENGTH characters, cut it after a word that is not a stop word and append an ellipsis."""
    if len(text) <= MAX_LENGTH:
        return text
    words, languages = text[:MAX_LENGTH].split()[:-1], guess_languages(text)
    while words and not any(_is_content_word(word, languages) for word in split_words(words[-1])):
        words.pop()
    return f"{' '.join(words).rstrip(',;:.') or text[: MAX_LENGTH - 1]}…"


@lru_cache(maxsize=10_000)
def guess_languages(text: str, declared_language: str = "") -> frozenset[str]:
    """Return the languages whose stop words apply to `text`: the detected one too, as a record's code can be wrong."""
    return frozenset((declared_language, select_analyzer(text).language))


def is_citable_word(word: str, languages: Collection[str]) -> bool:
    """Return whether `word` names a subject: it is not a stop word, generic, or short and not an abbreviation."""
    if (len(word) < MIN_WORD_LENGTH and word.islower()) or fold_text(word) in GENERIC_WORDS:
        return False
    return _is_content_word(word, languages)


def _is_content_word(word: str, languages: Collection[str]) -> bool:
    return all(is_displayable(word, language) for language in languages)
