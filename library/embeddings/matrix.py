"""Publishes the text vectors as a quantized matrix, which every web process memory-maps."""

from collections.abc import Iterator, Sequence
from itertools import batched
from operator import is_
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from jobs.storage.artifacts import Arrays
from library.arrays import Ids, Matrix
from library.batch_reads import load_ids
from library.changes.log import create_mark, find_changed_ids
from library.changes.segments import SegmentedArtifact, get_mark, mask_current_rows
from library.embeddings.quantization import INT8_MAX, quantize_vectors
from library.embeddings.vectors import get_current_vectors, read_vectors
from library.models.resources import Resource

MATRIX_ARTIFACT = SegmentedArtifact.declare("text-vectors", schema_version=2, rebuild_task="library.index_catalogue")
BLOCK_ROW_COUNT = 200
READ_BATCH_SIZE = 5000

_latest_matrix: list[QuantizedMatrix] = []


class QuantizedMatrix:
    """Unit row vectors stored as int8 in `segments`, in id order. Cosine similarities are accurate to about 0.003."""

    def __init__(self, segments: list[Arrays]) -> None:
        self.segments = segments
        ids = np.concatenate([segment["ids"] for segment in segments])
        positions = np.flatnonzero(np.concatenate([mask for _, mask in mask_current_rows(segments)]))
        self._positions = positions[np.argsort(ids[positions], kind="stable")]
        """For each row, its index in the concatenation of `segments`."""
        self.ids: Ids = ids[self._positions]

    def __getitem__(self, row_indices: Any) -> Matrix:
        """Return the selected rows as float32 unit vectors."""
        positions = self._positions[row_indices]
        rows = np.empty((*positions.shape, self.segments[0]["quantized"].shape[1]), np.float32)
        for segment, start, is_inside in self._split_by_segment(positions):
            rows[is_inside] = segment["quantized"][positions[is_inside] - start]
        rows /= np.sqrt(np.einsum("...j,...j", rows, rows))[..., None]
        return rows

    def multiply_rows(self, row_indices: Any, vectors: Matrix) -> Matrix:
        """Return `self[row_indices] @ vectors` for the columns `vectors`, in blocks that fit the processor's cache."""
        positions = self._positions[row_indices]
        products = np.empty((len(positions), vectors.shape[1]), np.float32)
        for segment, start, is_inside in self._split_by_segment(positions):
            inside = np.flatnonzero(is_inside)
            for block in np.array_split(inside, len(inside) // BLOCK_ROW_COUNT + 1):
                rows = positions[block] - start
                block_products = segment["quantized"].take(rows, axis=0).astype(np.float32) @ vectors
                products[block] = block_products / segment["norms"][rows, None]
        return products

    def count_sign_differences(self, vector: Matrix) -> NDArray[np.uint16]:
        """Return each row's Hamming distance from the signs of `vector`. It reads an eighth of what a product does."""
        words = _pack_signs(vector[None])[0]
        distances = [np.zeros(len(segment["ids"]), np.uint16) for segment in self.segments]
        for segment, segment_distances in zip(self.segments, distances, strict=True):
            for index, word in enumerate(words):
                segment_distances += np.bitwise_count(segment[f"signs_{index}"] ^ word)
        return np.concatenate(distances)[self._positions]

    def _split_by_segment(self, positions: Any) -> Iterator[tuple[Arrays, int, NDArray[np.bool_]]]:
        """Yield each segment, the position of its first row, and whether each of `positions` is in it."""
        start = 0
        for segment in self.segments:
            end = start + len(segment["ids"])
            yield segment, start, (positions >= start) & (positions < end)
            start = end


def quantize_rows(ids: Ids, matrix: Matrix) -> Arrays:
    """Return the arrays of a segment for the non-zero rows of `matrix`. Each is scaled to the full int8 range."""
    quantized = quantize_vectors(matrix / np.abs(matrix).max(axis=1, keepdims=True), INT8_MAX)
    signs = {f"signs_{index}": column for index, column in enumerate(_pack_signs(matrix).T)}
    return {"ids": ids, "quantized": quantized, "norms": np.linalg.norm(quantized.astype(np.float32), axis=1), **signs}


def publish_matrix() -> None:
    """Bring the matrix that `load_matrix` returns up to date with the stored vectors."""
    mark, segments = create_mark(), _load_current_segments()
    changed_ids = find_changed_ids(get_mark(segments), include_vectors=True)
    artifact = MATRIX_ARTIFACT.with_metadata(model=np.array(settings.TEXT_MODEL))
    if changed_ids is None:
        ids = load_ids(Resource.objects.all()).tolist() if get_current_vectors().exists() else []
        artifact.save_base(_read_rows(ids, []), mark)
    elif changed_ids:
        width = segments[0]["quantized"].shape[1]
        no_rows = quantize_rows(np.zeros(0, np.int64), np.zeros((0, width), np.float32))
        artifact.replace_rows(segments, np.array(changed_ids), mark, _read_rows(changed_ids, [no_rows]))


def load_matrix() -> tuple[Ids, QuantizedMatrix] | None:
    """Return the resource ids, ascending, and a row for each. Return None if the configured model has no rows."""
    if not (segments := _load_current_segments()):
        return None
    for matrix in _latest_matrix[:]:
        if len(segments) == len(matrix.segments) and all(map(is_, segments, matrix.segments, strict=True)):
            break
    else:
        _latest_matrix[:] = [matrix := QuantizedMatrix(segments)]
    return (matrix.ids, matrix) if len(matrix.ids) else None


def _load_current_segments() -> list[Arrays]:
    segments = MATRIX_ARTIFACT.load_segments() if settings.TEXT_MODEL else []
    return segments if all(segment["model"] == settings.TEXT_MODEL for segment in segments) else []


def _read_rows(ascending_ids: Sequence[int], blocks: list[Arrays]) -> Arrays:
    """Return `blocks` and the quantized vectors of `ascending_ids` as one segment."""
    for batch in batched(ascending_ids, READ_BATCH_SIZE):
        ids, matrix = read_vectors(get_current_vectors().filter(pk__in=batch).order_by("pk"))
        if len(ids):
            blocks.append(quantize_rows(ids, matrix))
    if not blocks:
        return {"ids": np.zeros(0, np.int64)}
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _pack_signs(matrix: Matrix) -> NDArray[np.uint64]:
    """Return the sign bits of each row of `matrix`, as 64-bit words."""
    return np.packbits(np.pad(matrix > 0, [(0, 0), (0, -matrix.shape[1] % 64)]), axis=1).view(np.uint64)
