"""The words that the inverted index stores for a text, and that a query looks up. They are folded and not stemmed."""

import re
from itertools import pairwise
from typing import NamedTuple

from library.analysis.normalization import list_spellings
from library.analysis.tokenization import MAX_WORD_LENGTH, SPACED_WORD_PATTERN, UNSPACED_LETTERS, spell_out_symbols

_SPACED_WORD = re.compile(SPACED_WORD_PATTERN)
_GROUP = re.compile(rf"([{UNSPACED_LETTERS}]+)|({SPACED_WORD_PATTERN}(?:(?:\.-|[-'.]){SPACED_WORD_PATTERN})*)")
_POSSESSIVE = re.compile(r"'s\b")
_SPACE_BETWEEN_INITIALS = re.compile(r"\. (?<=\b[^\W\d]\. )(?=[^\W\d](?:\.|$|\s))")
_JOINERS = str.maketrans(dict.fromkeys("’‘`", "'") | dict.fromkeys("\u2010\u2011·", "-"))


class WordGroup(NamedTuple):
    """Words joined by hyphens, apostrophes or periods, a single word, or a run of a script without spaces."""

    parts: tuple[str, ...]
    """The words, or the character bigrams of a run."""
    is_unspaced: bool = False

    @property
    def joined(self) -> str:
        """The parts as one word, such as "postcolonial". Empty for a run, and for numbers such as "1939-1945"."""
        word = "".join(self.parts)
        return "" if len(self.parts) > 1 and (self.is_unspaced or word.isdigit()) else word[:MAX_WORD_LENGTH]


def join_initials(text: str) -> str:
    """Remove the spaces between initials, so that "H. L. A." is one word group."""
    return _SPACE_BETWEEN_INITIALS.sub(".", text)


def split_groups(folded_text: str) -> list[WordGroup]:
    """Return the word groups of `folded_text`, which is a result of `list_spellings`."""
    if (word := folded_text.strip(" ,.")).isascii() and word.isalnum():
        return [WordGroup((word[:MAX_WORD_LENGTH],))]
    return [
        WordGroup(tuple(map("".join, pairwise(run))) or (run,), is_unspaced=True)
        if run
        else WordGroup(tuple(spell_out_symbols(word)[:MAX_WORD_LENGTH] for word in _SPACED_WORD.findall(words)))
        for run, words in _GROUP.findall(_POSSESSIVE.sub("", folded_text.translate(_JOINERS)))
    ]


def list_index_words(chunk: str) -> list[str]:
    """Return the distinct words that find `chunk`, a text without spaces: "post", "war", "postwar" for "Post-war"."""
    if (word := chunk.rstrip(",.:;")).isascii() and word.isalnum():
        return [word[:MAX_WORD_LENGTH].lower()]
    words: list[str] = []
    for spelling in list_spellings(chunk):
        for group in split_groups(spelling):
            words += [*group.parts, group.joined]
            if group.is_unspaced:
                words += "".join(group.parts)
            else:
                words += (WordGroup(pair).joined for pair in pairwise(group.parts))
    return list(dict.fromkeys(filter(None, words)))
