"""Feature hashing of terms and author names, so that a text from after training needs no vocabulary."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array, vstack

from library.analysis.analyzers import get_analyzer, select_analyzer
from library.analysis.tokenization import split_words
from library.tokens.hashing import hash_names
from library.tokens.ragged import RaggedArray
from library.tokens.store import iterate_tokens
from library.tokens.table import MAX_DETECTION_TEXT_LENGTH, RecordText, TokenTable, tokenize_records
from recommender.engine.arrays import build_sparse_rows
from recommender.engine.scoring import HASH_BUCKET_COUNT, Array, TopicQuery

TITLE_WEIGHT = 3
STEMMING_LANGUAGES = ("en", "de", "fr", "es")
NGRAM_LENGTHS = (4, 5)
MIN_OTHER_STEM_RATIO = 5
MAX_SURFACE_FORM_TEXT_LENGTH = 2000


class TermMatrices(NamedTuple):
    """The fields of `Corpus` with these names."""

    term_counts: csr_array
    term_ngrams: csr_array


class TextColumns(NamedTuple):
    """The fields of `Corpus` that are computed from tokens."""

    term_counts: csr_array
    term_ngrams: csr_array
    authors: csr_array
    title_hashes: Array
    source_hashes: Array


@lru_cache(maxsize=2**16)
def hash_term(term: str) -> int:
    return crc32(term.encode()) % HASH_BUCKET_COUNT


def extract_terms(title: str, body: str = "", language: str = "") -> list[str]:
    """Return the stems of `title`, TITLE_WEIGHT times, and of `body`. An empty `language` is detected."""
    analyzer = select_analyzer(f"{title} {body}"[:MAX_DETECTION_TEXT_LENGTH], language)
    return analyzer.extract_terms(title) * TITLE_WEIGHT + analyzer.extract_terms(body)


def count_terms(title: str, body: str = "", language: str = "") -> Counter[int]:
    """Count the terms of `title` and `body` (abstract and subject headings) by hash bucket, without stop words."""
    return Counter(map(hash_term, extract_terms(title, body, language)))


def count_ngrams(terms: Iterable[str]) -> Counter[int]:
    """Count the character n-grams of `terms` by hash bucket. They match compounds, inflections and cognates."""
    return Counter(
        crc32(padded_term[start : start + length].encode()) % HASH_BUCKET_COUNT
        for padded_term in (f" {term} " for term in terms)
        for length in NGRAM_LENGTHS
        for start in range(len(padded_term) - length + 1)
    )


def build_text_query(title: str, body: str = "", language: str = "") -> TopicQuery:
    """Return the terms of a text from outside the trained model."""
    return TopicQuery(count_terms(title, body, language))


def build_typed_query(text: str, document_frequencies: Array) -> TopicQuery:
    """Return the terms and n-grams of a few typed words, whose language is often misdetected: "antennas" as Italian.

    A word's term is its stem in another of STEMMING_LANGUAGES if `document_frequencies` has that far more often. The
    n-grams have a variant for each language, as a record's English title may be stemmed like its French headings.
    """
    analyzer = select_analyzer(text)
    words = [word for word in split_words(text) if not analyzer.is_stop_word(word)]
    analyzers = (analyzer, *map(get_analyzer, STEMMING_LANGUAGES))
    variants = list(dict.fromkeys(tuple(map(stemmer.stem_word, words)) for stemmer in analyzers))

    def select_term(stems: tuple[str, ...]) -> int:
        terms = list(map(hash_term, stems))
        other_term = max(terms, key=document_frequencies.item)
        is_commoner = document_frequencies.item(other_term) > MIN_OTHER_STEM_RATIO * document_frequencies.item(terms[0])
        return other_term if is_commoner else terms[0]

    terms = [select_term(stems) for stems in zip(*variants, strict=True) if stems[0]]
    ngram_variants = [count_ngrams(stems * TITLE_WEIGHT) for stems in variants]
    return TopicQuery(Counter(terms * TITLE_WEIGHT), typed=True, ngram_variants=ngram_variants)


def build_term_matrices(texts: Iterable[tuple[str, str, str]]) -> TermMatrices:
    """Index each (title, body, language) of `texts`."""
    records = (RecordText(title, abstract=body, language=language) for title, body, language in texts)
    columns = build_text_columns([tokenize_records(records)])
    return TermMatrices(columns.term_counts, columns.term_ngrams)


def load_text_columns(ascending_ids: Array) -> tuple[Array, TextColumns]:
    """Return those of `ascending_ids` that exist, and a row for each, from the stored tokens."""
    id_batches = [ascending_ids[:0]]

    def iterate_tables() -> Iterator[TokenTable]:
        for batch_ids, table in iterate_tokens(ascending_ids):
            id_batches.append(batch_ids)
            yield table

    columns = build_text_columns(iterate_tables())
    return np.concatenate(id_batches), columns


def build_text_columns(tables: Iterable[TokenTable]) -> TextColumns:
    """Return a row for each record of `tables`. `term_ngrams` has only the terms of those records."""
    terms_by_bucket: dict[int, str] = {}
    blocks = []
    for table in chain([tokenize_records([])], tables):
        stems = [token.stem for token in table.list_tokens()]
        token_buckets = np.array([hash_term(stem) if stem else -1 for stem in stems], np.int32)
        fields = table.join_fields(*["title"] * TITLE_WEIGHT, "subjects", "abstract")
        used_indices = np.flatnonzero(np.bincount(fields.values, minlength=len(stems)) * (token_buckets >= 0))
        terms_by_bucket.update((hash_term(stems[index]), stems[index]) for index in used_indices.tolist())
        term_counts = _count_buckets(fields, token_buckets[fields.values])
        authors = _count_buckets(table.author_hashes, table.author_hashes.values % HASH_BUCKET_COUNT).sign()
        blocks.append((term_counts, authors, table.title_hashes, table.source_hashes))
    term_blocks, author_blocks, title_hashes, source_hashes = zip(*blocks, strict=True)
    return TextColumns(
        vstack(term_blocks, format="csr"),
        _build_ngram_matrix(terms_by_bucket),
        vstack(author_blocks, format="csr"),
        np.concatenate(title_hashes),
        np.concatenate(source_hashes),
    )


def build_author_matrix(author_lists: Iterable[str]) -> csr_array:
    """Return a row for each of the semicolon-separated `author_lists`, with 1 in each name's hash bucket."""
    return build_sparse_rows((dict.fromkeys(hash_authors(authors), 1) for authors in author_lists), HASH_BUCKET_COUNT)


def hash_authors(authors: str) -> list[int]:
    """Return the hash buckets of the semicolon-separated `authors`, ignoring the order of each name's parts."""
    return [name_hash % HASH_BUCKET_COUNT for name_hash in hash_names(authors)]


def find_surface_forms(text: str, language: str = "") -> dict[int, str]:
    """Return the first spelling in `text` of each term that is fit for display, by hash bucket."""
    text = text[:MAX_SURFACE_FORM_TEXT_LENGTH]
    return {hash_term(term): word for term, word in select_analyzer(text, language).find_surface_forms(text).items()}


def _count_buckets(rows: RaggedArray, buckets: Array) -> csr_array:
    """Count `buckets`, which has an element for each value of `rows`, by row. Negative buckets are skipped."""
    is_valid = buckets >= 0
    coordinates = rows.list_row_indices()[is_valid].astype(np.int32), buckets[is_valid].astype(np.int32)
    return csr_array((np.ones(is_valid.sum(), np.float32), coordinates), (len(rows.lengths), HASH_BUCKET_COUNT))


def _build_ngram_matrix(terms_by_bucket: dict[int, str]) -> csr_array:
    buckets = np.array(sorted(terms_by_bucket), np.int32)
    counts = (count_ngrams([terms_by_bucket[bucket]]) for bucket in buckets.tolist())
    ngrams = build_sparse_rows(counts, HASH_BUCKET_COUNT)
    rows, columns = ngrams.tocoo().coords
    return csr_array((ngrams.data, (buckets[rows], columns)), (HASH_BUCKET_COUNT,) * 2)
