"""An analyzer for each language, which turns text into terms: folded Snowball stems, without stop words."""

import threading
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import Stemmer

from library.analysis.detection import get_base_language, is_confident, predict_language
from library.analysis.normalization import fold_text
from library.analysis.stop_words import load_stop_words
from library.analysis.tokenization import MAX_WORD_LENGTH, spell_out_symbols, split_segments, split_words

DEFAULT_LANGUAGE = "en"
"""Assumed for a text whose most probable language is both improbable and without a stemmer."""


class Analyzer:
    """Stems and stop words of one language. Without a stemmer or a stop word list, that step does nothing."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._stop_words = load_stop_words(language)
        self._stemmer = _create_stemmer(language)
        self._stemmer_lock = threading.Lock()

    @property
    def has_stemmer(self) -> bool:
        return self._stemmer is not None

    def is_stop_word(self, word: str) -> bool:
        """Return whether `word`, in any case and with or without diacritics, is a stop word."""
        return fold_text(word) in self._stop_words

    def stem_word(self, word: str) -> str:
        """Return the folded stem of `word`. Stemmers need its diacritics, so pass it unfolded."""
        stem = word[:MAX_WORD_LENGTH].lower()
        if self._stemmer:
            with self._stemmer_lock:
                stem = self._stemmer.stemWord(stem) or stem
        return spell_out_symbols(fold_text(stem))

    def extract_terms(self, text: str) -> list[str]:
        """Return the stem of each word of `text` that is not a stop word, preserving order and duplicates."""
        return list(chain.from_iterable([_extract_segment_terms(self, segment) for segment in split_segments(text)]))

    def extract_words(self, segment: bytes) -> list[str]:
        """Return the lowercase words in `segment`, a result of `split_segments`, that are not stop words."""
        return [word.lower() for word in split_words(segment.decode()) if not self.is_stop_word(word)]

    def find_surface_forms(self, text: str) -> dict[str, str]:
        """Return the first spelling in `text` of each term that is fit for display (see `is_displayable`)."""
        surface_forms: dict[str, str] = {}
        for word in split_words(text):
            if is_displayable(word, self.language):
                surface_forms.setdefault(self.stem_word(word), word)
        return surface_forms


def get_analyzer(language: str) -> Analyzer:
    """Return the analyzer for the code `language`, such as "de" or "de-CH".

    That of an empty code stems nothing, and has the stop words of all common languages.
    """
    return _create_analyzer(get_base_language(language))


def select_analyzer(text: str, language: str = "") -> Analyzer:
    """Return the analyzer for `language`, or if that is unknown, for the most probable language of `text`."""
    if known_language := get_base_language(language):
        return _create_analyzer(known_language)
    predicted_language, probability = predict_language(text)
    if is_confident(predicted_language, probability) or _create_analyzer(predicted_language).has_stemmer:
        return _create_analyzer(predicted_language)
    return _create_analyzer(DEFAULT_LANGUAGE)


def analyze_query(text: str, languages: Iterable[str]) -> dict[str, set[str]]:
    """Return each word of `text` with its stems in `languages` (the catalogue's) and in the language of `text`.

    Detection is unreliable for a few words, so it only selects the stop words. They are kept if nothing else remains.
    """
    detected_analyzer = select_analyzer(text)
    analyzers = {detected_analyzer, *map(get_analyzer, languages)}
    words = split_words(text)
    content_words = [word for word in words if not detected_analyzer.is_stop_word(word)]
    return {word: {analyzer.stem_word(word) for analyzer in analyzers} for word in content_words or words}


def is_displayable(word: str, language: str = "") -> bool:
    """Return whether `word`, from a text in `language`, can name a subject: it has a letter and is no stop word.

    English stop words count in every language, and those of all common languages count if `language` is empty.
    """
    is_stop_word = get_analyzer(language).is_stop_word(word) or get_analyzer(DEFAULT_LANGUAGE).is_stop_word(word)
    return any(map(str.isalpha, word)) and not is_stop_word


@lru_cache(maxsize=500)
def _create_analyzer(language: str) -> Analyzer:
    return Analyzer(language)


def _create_stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language, maxCacheSize=0)
    except KeyError, UnicodeError:
        return None


@lru_cache(maxsize=200_000)
def _extract_segment_terms(analyzer: Analyzer, segment: bytes) -> tuple[str, ...]:
    return tuple(filter(None, map(analyzer.stem_word, analyzer.extract_words(segment))))
