"""Splits text into words, in the same way for every language."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

from library.analysis.normalization import fold_text
from library.analysis.stemming import stem_word

MAX_WORD_LENGTH = 40

# Scripts written without spaces (Thai, Lao, Myanmar, Khmer, kana, Han), and Hangul, whose particles join their word.
UNSPACED_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_INDIC_VOWELS = "\u0900-\u0963\u0981-\u0df3"
SPACED_WORD_PATTERN = rf"(?:[^\W_{UNSPACED_LETTERS}]|[{_INDIC_VOWELS}])+(?:\+\+|#(?!\w))?"
_WORD = re.compile(rf"[{UNSPACED_LETTERS}]|{SPACED_WORD_PATTERN}")
# Accents, and Hebrew and Arabic vowel points, which a word has before `fold_text` removes them.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\ufe20-\ufe2f\u00ad"
_UNFOLDED_WORD = re.compile(_WORD.pattern.replace(_INDIC_VOWELS, _INDIC_VOWELS + _MARKS))
_PUNCTUATION_TO_SPACE = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"+#" else 32 for byte in range(256))
_POSSESSIVE = re.compile(r"'s\b")


def tokenize_words(text: str) -> list[str]:
    """Split `text` into normalized, stemmed tokens, preserving order and duplicates.

    Each character of a script that is written without spaces is one token. Stored resource keys are derived from the
    result, so it must not change. `library.analysis.analyzers` has stemming for each language.
    """
    folded = fold_text(text).replace("’", "'")
    if "'s" in folded:
        folded = _POSSESSIVE.sub("", folded)
    return list(chain.from_iterable(map(_tokenize_segment, split_segments(folded))))


def split_words(text: str) -> list[str]:
    """Return the words of `text` in NFKC form, with their case and diacritics."""
    return _UNFOLDED_WORD.findall(unicodedata.normalize("NFKC", text))


def split_segments(text: str) -> list[bytes]:
    """Split `text` at ASCII punctuation and spaces, as UTF-8: faster than a regex, and segments are cacheable."""
    return unicodedata.normalize("NFC", text).encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).split()


def spell_out_symbols(word: str) -> str:
    """Replace the symbols in "c++" and "c#" with letters."""
    return word.replace("++", "plusplus").replace("#", "sharp")


@lru_cache(maxsize=100_000)
def _tokenize_segment(segment: bytes) -> tuple[str, ...]:
    """Return the tokens of the UTF-8 `segment`."""
    return tuple(stem_word(spell_out_symbols(word[:MAX_WORD_LENGTH])) for word in _WORD.findall(segment.decode()))
