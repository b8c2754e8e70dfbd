"""An inverted file index: items are partitioned by their nearest centroid, and a query reads only a few partitions."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import normalize_l2, replace_rows
from recommender.engine.quantized_rows import QuantizedRows, iterate_blocks
from recommender.engine.scoring import Array


@dataclass(frozen=True)
class IvfConfig:
    min_result_count: int = 1000
    results_per_partition: int = 4
    """A query returns about this many items for each partition that the index has."""
    max_scan_count: int = 50_000
    late_count_divisor: int = 10
    """Once it has read `max_scan_count` items, a query settles for its count divided by this."""
    samples_per_partition: int = 40
    iteration_count: int = 5


IVF = IvfConfig()


@dataclass(frozen=True)
class IvfIndex:
    centroids: Array
    partition_items: csr_array
    """Partitions × items."""

    @classmethod
    def from_embeddings(cls, embeddings: QuantizedRows) -> IvfIndex:
        """Partition `embeddings` by spherical k-means on a sample. There are as many partitions as items in each."""
        count = max(isqrt(len(embeddings)), 1)
        sample = embeddings[np.random.default_rng(0).permutation(len(embeddings))[: IVF.samples_per_partition * count]]
        centroids = sample[:count]
        for _ in range(IVF.iteration_count if len(sample) else 0):
            centroids = normalize_l2(_build_membership(_assign_partitions(sample, centroids), count) @ sample)
        return cls(centroids, _build_membership(_assign_partitions(embeddings, centroids), len(centroids)))

    def update_items(self, items: Array, embeddings: QuantizedRows) -> IvfIndex:
        """Return a copy in which `items`, which may be new, have `embeddings`."""
        partitions = self.partition_items.T.tocsr().indices
        partitions = replace_rows(partitions, items, _assign_partitions(embeddings, self.centroids))
        return IvfIndex(self.centroids, _build_membership(partitions, len(self.centroids)))

    def find_nearby_items(self, embedding: Array, allowed: Array, count: int | None = None) -> Array:
        """Return the `allowed` items of the partitions nearest to `embedding`: about `count`, if there are as many.

        The default count grows with the index. Where few of the nearby items are allowed, the result is smaller.
        """
        count = count or max(IVF.min_result_count, IVF.results_per_partition * len(self.centroids))
        indptr, indices = self.partition_items.indptr, self.partition_items.indices
        parts, found_count, scanned_count = [indices[:0]], 0, 0
        for partition in np.argsort(self.centroids @ -embedding):
            items = indices[indptr[partition] : indptr[partition + 1]]
            parts.append(items[allowed.take(items)])
            found_count, scanned_count = found_count + len(parts[-1]), scanned_count + len(items)
            if found_count >= (count if scanned_count < IVF.max_scan_count else count / IVF.late_count_divisor):
                break
        return np.concatenate(parts, dtype=np.intp)


def _assign_partitions(embeddings: Array | QuantizedRows, centroids: Array) -> Array:
    partitions = np.zeros(len(embeddings), np.int32)
    for block in iterate_blocks(len(embeddings)):
        partitions[block] = (embeddings[block] @ centroids.T).argmax(axis=1)
    return partitions


def _build_membership(partitions: Array, partition_count: int) -> csr_array:
    items = np.arange(len(partitions), dtype=np.int32)
    return csr_array((np.ones(len(items), bool), (partitions, items)), shape=(partition_count, len(items)))
