"""The tokens of a sequence of records, as arrays. It uses no database."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import chain, count
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from library.analysis.analyzers import Analyzer, select_analyzer
from library.analysis.tokenization import split_segments, tokenize_words
from library.arrays import Indices
from library.tokens.hashing import hash_names, hash_source, hash_title
from library.tokens.ragged import RaggedArray

TOKENIZED_FIELDS = ("title", "subjects", "container", "abstract", "publisher")
MAX_FIELD_LENGTH = 3000
MAX_DETECTION_TEXT_LENGTH = 300
RAGGED_COLUMNS = ("vocabulary", "token_indices", "author_hashes")


class RecordText(NamedTuple):
    """The fields of `Resource` from which its tokens are computed."""

    title: str
    subjects: str = ""
    abstract: str = ""
    container: str = ""
    publisher: str = ""
    language: str = ""
    authors: str = ""
    volume: str = ""

    def compute_digest(self) -> int:
        return crc32("\0".join(self).encode(errors="replace"))


class Token(NamedTuple):
    """A word that is not a stop word. A publisher's name is one token, so "University Press" implies no subject."""

    language: str
    word: str
    stem: str


@dataclass(frozen=True)
class TokenTable:
    vocabulary: RaggedArray
    """Each distinct `Token`, as its tab-separated fields."""
    token_indices: RaggedArray
    """Indices into `vocabulary`, in text order: a row for each of TOKENIZED_FIELDS of each record."""
    author_hashes: RaggedArray
    title_hashes: NDArray[np.uint32]
    source_hashes: NDArray[np.uint32]
    digests: NDArray[np.uint32]

    def __len__(self) -> int:
        return len(self.digests)

    def list_tokens(self) -> list[Token]:
        return [Token(*line.split("\t")) for line in self.vocabulary.decode_strings()]

    def join_fields(self, *field_names: str) -> RaggedArray:
        """Return a row for each record: the token indices of its `field_names`, concatenated."""
        field_indices = [TOKENIZED_FIELDS.index(name) for name in field_names]
        rows = np.arange(len(self))[:, None] * len(TOKENIZED_FIELDS) + field_indices
        fields = self.token_indices.select_rows(rows.ravel())
        return RaggedArray(fields.values, fields.offsets[:: len(field_names)])

    def select_records(self, records: Indices) -> TokenTable:
        """Return a table of the rows `records`, whose vocabulary has only their tokens."""
        field_rows = records[:, None] * len(TOKENIZED_FIELDS) + np.arange(len(TOKENIZED_FIELDS))
        fields = self.token_indices.select_rows(field_rows.ravel())
        is_used = np.zeros(len(self.vocabulary.offsets) - 1, bool)
        is_used[fields.values] = True
        return TokenTable(
            self.vocabulary.select_rows(np.flatnonzero(is_used)),
            replace(fields, values=(is_used.cumsum(dtype=np.int32) - 1)[fields.values]),
            self.author_hashes.select_rows(records),
            self.title_hashes[records],
            self.source_hashes[records],
            self.digests[records],
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = dict(vars(self))
        for name in RAGGED_COLUMNS:
            arrays[name], arrays[f"{name}_offsets"] = vars(arrays[name]).values()
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> TokenTable:
        def read_column(name: str) -> Any:
            return RaggedArray(arrays[name], arrays[f"{name}_offsets"]) if name in RAGGED_COLUMNS else arrays[name]

        return cls(*map(read_column, cls.__dataclass_fields__))


def tokenize_records(records: Iterable[RecordText]) -> TokenTable:
    """Analyse each of `records` in its language, which is detected if it is empty."""
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    token_indices, offsets, author_hashes, hashes = array("i"), array("q", [0]), [], []

    def index_segment(analyzer: Analyzer, segment: bytes) -> bytes:
        return array("i", [vocabulary[token] for token in _serialize_tokens(analyzer, segment)]).tobytes()

    get_indexer = cache(lambda analyzer: cache(partial(index_segment, analyzer)))
    for record in records:
        text = f"{record.title} {record.subjects} {record.abstract}"[:MAX_DETECTION_TEXT_LENGTH]
        get_indices = get_indexer(select_analyzer(text, "".join(record.language.split())))
        for field in (record.title, record.subjects, record.container, record.abstract):
            if field:
                token_indices.frombytes(b"".join(map(get_indices, split_segments(field[:MAX_FIELD_LENGTH]))))
            offsets.append(len(token_indices))
        if record.publisher:
            name = "".join(tokenize_words(record.publisher[:MAX_FIELD_LENGTH]))
            token_indices.append(vocabulary[f"\t@{name}\t@{name}"])
        offsets.append(len(token_indices))
        author_hashes.append(hash_names(record.authors))
        title_hash = hash_title(record.title, record.authors, record.volume)
        hashes.append((title_hash, hash_source(record.container or record.publisher), record.compute_digest()))
    return TokenTable(
        RaggedArray.from_strings(vocabulary),
        RaggedArray(np.array(token_indices, np.int32), np.array(offsets)),
        RaggedArray.from_rows(author_hashes, np.uint32),
        *np.array(hashes, np.uint32).reshape(-1, 3).T.copy(),
    )


@lru_cache(maxsize=200_000)
def _serialize_tokens(analyzer: Analyzer, segment: bytes) -> tuple[str, ...]:
    """Return the `TokenTable.vocabulary` entry of each word in the UTF-8 `segment`."""
    words = analyzer.extract_words(segment)
    return tuple(f"{analyzer.language}\t{word}\t{analyzer.stem_word(word)}" for word in words)


def concatenate_tables(tables: Iterable[TokenTable]) -> TokenTable:
    """Return the records of all `tables` in order, with one vocabulary."""
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    empty_table, parts = tokenize_records([]), []
    for table in chain([empty_table], tables):
        new_indices = np.fromiter(map(vocabulary.__getitem__, table.vocabulary.decode_strings()), np.int32)
        token_indices = replace(table.token_indices, values=new_indices[table.token_indices.values])
        parts.append(replace(table, vocabulary=empty_table.vocabulary, token_indices=token_indices))
    return TokenTable(
        RaggedArray.from_strings(vocabulary),
        RaggedArray.concatenate([part.token_indices for part in parts]),
        RaggedArray.concatenate([part.author_hashes for part in parts]),
        np.concatenate([part.title_hashes for part in parts]),
        np.concatenate([part.source_hashes for part in parts]),
        np.concatenate([part.digests for part in parts]),
    )
