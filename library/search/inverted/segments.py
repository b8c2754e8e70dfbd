"""A segment: the postings, exact keys and filter attributes of a set of resources. Each resource is one document."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import batched, compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from jobs.storage.artifacts import Arrays
from library.arrays import Indices
from library.search.documents import (
    INDEXED_FIELDS,
    MAX_SECTION_LENGTH,
    NAME_FIELDS,
    TITLE_FIELDS,
    extract_main_title,
    list_identifiers,
    list_titles,
)
from library.search.facets import FACET_FIELDS, FACETS, build_facet_values
from library.search.inverted.exact_keys import analyze_name, compute_text_keys
from library.search.inverted.vocabulary import Vocabulary, build_vocabulary_arrays
from library.search.inverted.words import join_initials, list_index_words

ROW_FIELDS = ("id", "withdrawn", *FACET_FIELDS, *INDEXED_FIELDS)

# A posting's value is one byte: the word's frequency, weighted by field, and a flag for each of two fields.
MAX_FREQUENCY, TITLE_FLAG, NAME_FLAG = 63, 64, 128
TITLE_WEIGHT, NAME_WEIGHT, SUBJECT_WEIGHT = 4, 4, 3
UNWEIGHTED_FIELDS = ("container", "publisher", "year", "contents", "abstract")

COLUMN_TYPES = {"ids": np.int64, "available": bool, "years": np.int16, "lengths": np.int32, "groups": np.int32}
NO_YEAR = np.iinfo(np.int16).min
MAX_NAMES = 200
BATCH_SIZE = 10_000
CACHE_SIZE = 200_000

type Row = Any
"""A named tuple of a resource's ROW_FIELDS."""


class Segment:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.vocabulary = Vocabulary(arrays)

    def count_postings(self, word_indices: Indices) -> Indices:
        offsets = self.arrays["posting_offsets"]
        return offsets[word_indices + 1] - offsets[word_indices]

    def read_postings(self, word_indices: Indices) -> tuple[Indices, NDArray[np.uint8]]:
        """Return the document indices and the values of the postings of `word_indices`, concatenated in order."""
        offsets, documents, values = (self.arrays[f"posting_{name}"] for name in ("offsets", "documents", "values"))
        starts, ends = offsets[word_indices].tolist(), offsets[word_indices + 1].tolist()
        ranges = [slice(0), *map(slice, starts, ends, strict=True)]
        return np.concatenate([documents[span] for span in ranges]), np.concatenate([values[span] for span in ranges])

    def find_by_key(self, key: int) -> Indices:
        keys = self.arrays["keys"]
        return self.arrays["key_documents"][keys.searchsorted(key) : keys.searchsorted(key, "right")]


def build_segment_arrays(rows: Iterable[Row], stored: Iterable[tuple[Arrays, NDArray[np.bool_]]] = ()) -> Arrays:
    """Return the arrays of a `Segment` of `rows` and of the masked documents of `stored` segments, in id order."""
    builder = _SegmentBuilder()
    for arrays, mask in stored:
        if mask.any():
            builder.add_stored_documents(arrays, mask)
    for batch in batched(rows, BATCH_SIZE):
        builder.add_rows(batch)
    return builder.build_arrays()


class _SegmentBuilder:
    def __init__(self) -> None:
        self._word_indices: dict[str, int] = defaultdict(count().__next__)
        self._group_indices: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        self._columns = {name: array("q") for name in COLUMN_TYPES}
        self._keys, self._key_documents = array("q"), array("i")
        self._posting_blocks: list[sparse.csr_array] = []
        self._index_chunk = lru_cache(CACHE_SIZE)(self._compute_word_indices)
        self._analyze_name = lru_cache(CACHE_SIZE)(analyze_name)

    def add_rows(self, rows: Sequence[Row]) -> None:
        name_texts = [self._add_document(row) for row in rows]
        titles, names, subjects, others = counts = [
            self._count_words(texts)
            for texts in (
                [_join_fields(row, TITLE_FIELDS) for row in rows],
                name_texts,
                [_join_fields(row, ["subjects"]) for row in rows],
                [_join_fields(row, UNWEIGHTED_FIELDS) for row in rows],
            )
        ]
        for matrix in counts:
            matrix.resize(len(rows), len(self._word_indices))
        frequencies = TITLE_WEIGHT * titles + NAME_WEIGHT * names + SUBJECT_WEIGHT * subjects + others
        self._columns["lengths"].extend(frequencies.sum(axis=1).tolist())
        values = frequencies.minimum(MAX_FREQUENCY) + TITLE_FLAG * titles.sign() + NAME_FLAG * names.sign()
        self._posting_blocks.append(values.astype(np.uint8))

    def add_stored_documents(self, arrays: Arrays, mask: NDArray[np.bool_]) -> None:
        """Copy the documents `mask` of the segment `arrays`, without analysing their text again."""
        words = Vocabulary(arrays).list_words()
        offsets = arrays["posting_offsets"].astype(np.int32)
        components = arrays["posting_values"], arrays["posting_documents"], offsets
        block = sparse.csc_array(components, (len(mask), len(words))).tocsr()[np.flatnonzero(mask)]
        is_used, word_indices = np.zeros(len(words), bool), np.zeros(len(words), np.int32)
        is_used[block.indices] = True
        word_indices[is_used] = [self._word_indices[word] for word in compress(words, is_used)]
        shape = block.shape[0], len(self._word_indices)
        self._posting_blocks.append(sparse.csr_array((block.data, word_indices[block.indices], block.indptr), shape))

        is_key_kept, documents = mask[arrays["key_documents"]], len(self._columns["ids"]) + mask.cumsum() - 1
        self._keys.frombytes(arrays["keys"][is_key_kept].tobytes())
        self._key_documents.frombytes(documents[arrays["key_documents"][is_key_kept]].astype(np.int32).tobytes())
        columns = {name: arrays[name][mask] for name in COLUMN_TYPES}
        used_groups, inverse = np.unique(columns["groups"], return_inverse=True)
        groups = [self._group_indices[tuple(values)] for values in arrays["group_values"][used_groups].tolist()]
        for name, values in (columns | {"groups": np.array(groups)[inverse]}).items():
            self._columns[name].frombytes(values.astype(np.int64).tobytes())

    def build_arrays(self) -> Arrays:
        sorted_words = sorted(self._word_indices)
        ranks = np.argsort([self._word_indices[word] for word in sorted_words]).astype(np.int32)
        document_order, key_order = np.argsort(self._columns["ids"], kind="stable"), np.argsort(self._keys)
        postings = self._stack_postings(ranks)[document_order].tocsc()
        return {
            **build_vocabulary_arrays(sorted_words),
            "posting_offsets": postings.indptr.astype(np.int64),
            "posting_documents": postings.indices.astype(np.int32, copy=False),
            "posting_values": postings.data,
            "keys": np.asarray(self._keys)[key_order],
            "key_documents": np.argsort(document_order).astype(np.int32)[np.asarray(self._key_documents)[key_order]],
            **{name: np.array(self._columns[name], dtype)[document_order] for name, dtype in COLUMN_TYPES.items()},
            "group_values": np.array(list(self._group_indices), str).reshape(-1, len(FACETS)),
        }

    def _stack_postings(self, word_ranks: Indices) -> sparse.csr_array:
        """Remove the posting blocks, and return them as one matrix whose columns are `word_ranks`."""
        blocks = [sparse.csr_array((0, len(word_ranks)), dtype=np.uint8)]
        while self._posting_blocks:
            block = self._posting_blocks.pop(0)
            components = block.data, word_ranks[block.indices], block.indptr.astype(np.int32)
            blocks.append(sparse.csr_array(components, (block.shape[0], len(word_ranks))))
        return sparse.vstack(blocks, format="csr")

    def _add_document(self, row: Row) -> str:
        """Append the attributes and exact keys of `row`. Return the text of its names, with their initials."""
        keys = {key for text in list_identifiers(row) for key in compute_text_keys("identifier", text)}
        for title in list_titles(row):
            keys.update(compute_text_keys("title", title))
            if (main_title := extract_main_title(title)) != title:
                keys.update(compute_text_keys("main title", main_title))
        names = ";".join(filter(None, (getattr(row, name)[:MAX_SECTION_LENGTH] for name in NAME_FIELDS)))
        name_words = [join_initials(names.replace(";", " ; "))]
        for name in filter(None, map(str.strip, names.split(";")[:MAX_NAMES])):
            name_keys, initials = self._analyze_name(name)
            keys.update(name_keys)
            name_words += initials
        self._keys.extend(keys)
        self._key_documents.extend([len(self._columns["ids"])] * len(keys))
        self._columns["ids"].append(row.id)
        self._columns["available"].append(not row.withdrawn)
        self._columns["years"].append(NO_YEAR if row.year is None else row.year)
        self._columns["groups"].append(self._group_indices[build_facet_values(row.type, row.degrees, row.language)])
        return " ".join(name_words)

    def _count_words(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return the count of each word (column) in each of `texts` (row)."""
        word_indices, offsets = array("i"), array("i", [0])
        for text in texts:
            if text:
                word_indices.frombytes(b"".join(map(self._index_chunk, text.split())))
            offsets.append(len(word_indices))
        shape = (len(texts), len(self._word_indices))
        counts = sparse.csr_array((np.ones(len(word_indices), np.int32), word_indices, offsets), shape)
        counts.sum_duplicates()
        return counts

    def _compute_word_indices(self, chunk: str) -> bytes:
        """Return the indices of the words of `chunk`, as the bytes of an int32 array, which are quick to join."""
        return array("i", [self._word_indices[word] for word in list_index_words(chunk)]).tobytes()


def _join_fields(row: Row, field_names: Iterable[str]) -> str:
    texts = [str(value)[:MAX_SECTION_LENGTH] for name in field_names if (value := getattr(row, name))]
    return join_initials(" ".join(texts))
