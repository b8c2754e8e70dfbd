"""32-bit hashes of a resource's authors, source and work."""

import re
from functools import lru_cache
from zlib import crc32

from library.analysis.normalization import fold_text
from library.analysis.tokenization import tokenize_words
from library.formats.cleaning import extract_surnames

PLACEHOLDER_AUTHORS = {
    "", "al et", "anon", "anonymous", "author unknown", "authors various", "n n", "others", "unknown", "various",
}  # fmt: skip
"""Names that identify nobody, with their parts in alphabetical order."""
EDITION_PATTERN = re.compile(r"\w+\.? (?:edition|ed\.)\W*$")


def hash_source(source: str) -> int:
    """Return a hash of the name of a journal or publisher, or 0 if `source` is empty."""
    return crc32(fold_text(source).encode())


def hash_names(authors: str) -> list[int]:
    """Return a hash for each of the semicolon-separated `authors`, ignoring the order of each name's parts."""
    names = map(_sort_name_parts, fold_text(authors).split(";"))
    return [crc32(name.encode()) for name in names if name not in PLACEHOLDER_AUTHORS]


def hash_title(title: str, authors: str = "", volume: str = "") -> int:
    """Return a hash that the editions of one work share: of `title`, the first author's surname and `volume`.

    It ignores case, accents, punctuation and an edition statement.
    """
    folded_title = fold_text(title)
    if " edition" in folded_title or " ed." in folded_title:
        folded_title = EDITION_PATTERN.sub("", folded_title)
    return crc32(
        " ".join([*(tokenize_words(folded_title) or [title]), *extract_surnames(authors)[:1], volume]).encode()
    )


@lru_cache(maxsize=50_000)
def _sort_name_parts(name: str) -> str:
    return " ".join(sorted(re.findall(r"[^\W\d]+", name)))
