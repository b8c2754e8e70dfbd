"""Hashes of whole titles, identifiers and names. A resource that has the query's hash ranks before all others."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

from library.analysis.normalization import list_spellings
from library.search.inverted.words import join_initials, split_groups

type KeyKind = Literal["identifier", "title", "main title", "name", "surname"]

# A hyphen that starts a word is kept, so that "law -tax" as a query is an exclusion unless a title is written so.
_IGNORED_CHARACTERS = re.compile(r"[^\w+#-]+|(?<=\S)-|-(?!\w)")
_IGNORED_BYTES = bytes(byte for byte in range(128) if _IGNORED_CHARACTERS.match(chr(byte)))


def compute_text_keys(kind: KeyKind, text: str) -> list[int]:
    """Return a key for each spelling of `text`, ignoring case, diacritics, punctuation and spacing."""
    if text.isascii() and "-" not in text:  # Several times faster than the pattern.
        texts = [text.lower().encode().translate(None, _IGNORED_BYTES).decode()]
    else:
        texts = [_IGNORED_CHARACTERS.sub("", spelling) for spelling in list_spellings(text)]
    return [_compute_key(kind, stripped) for stripped in texts if stripped]


def compute_name_keys(kind: KeyKind, name: str) -> list[int]:
    """Return a key for each spelling of `name`, ignoring the order of its words."""
    return [_compute_name_key(kind, _split_name(spelling)) for spelling in list_spellings(join_initials(name))]


def analyze_name(name: str) -> tuple[list[int], list[str]]:
    """Return the keys of the usual forms of a person's `name`, and the given names' initials as one word.

    The forms are the surname alone, and with all given names, the first one, all initials or the first initial.
    """
    keys, initials_words = compute_name_keys("name", name), []
    for spelling in list_spellings(join_initials(name)):
        surname, _, given_names = spelling.partition(",") if "," in spelling else spelling.rpartition(" ")[::-1]
        surname_words = _split_name(surname)
        given_words = [part for group in split_groups(given_names) for part in group.parts if not part.isdigit()]
        if surname_words:
            keys.append(_compute_name_key("surname", surname_words))
        if surname_words and given_words:
            initials = "".join(word[0] for word in given_words)
            keys += (
                _compute_name_key("name", [*surname_words, form]) for form in {given_words[0], initials, initials[0]}
            )
            initials_words += [initials] * (len(initials) > 1)
    return sorted(set(keys)), list(dict.fromkeys(initials_words))


def _split_name(folded_name: str) -> list[str]:
    """Return the words of `folded_name` without life dates, and with consecutive initials as one word."""
    return [
        word
        for group in split_groups(folded_name)
        for word in ([group.joined] if max(map(len, group.parts)) == 1 else group.parts)
        if word and not word.isdigit()
    ]


def _compute_name_key(kind: KeyKind, words: Iterable[str]) -> int:
    return _compute_key(kind, " ".join(sorted(words)))


def _compute_key(kind: KeyKind, text: str) -> int:
    digest = hashlib.blake2b(f"{kind}:{text}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
