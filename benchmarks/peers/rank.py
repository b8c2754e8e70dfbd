"""Fits one peer on a matrix of saves. Prints the duration of fitting and ranking, then each user's top 20 on a line.

Usage: rank.py als|bm25|tfidf|popular SAVES.npz OPTIONS.json

OPTIONS.json holds the keyword arguments of the peer's model or, for tfidf, the `texts` of the items.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from timing import print_duration

RANKING_LENGTH = 20


def rank_with_als(saves: sparse.csr_matrix, **options: float) -> np.ndarray:
    model = AlternatingLeastSquares(**options, num_threads=os.process_cpu_count(), random_state=0)
    return fit_and_recommend(model, saves)


def rank_with_bm25(saves: sparse.csr_matrix, **options: float) -> np.ndarray:
    return fit_and_recommend(BM25Recommender(**options, num_threads=os.process_cpu_count()), saves.astype(float))


def fit_and_recommend(model: AlternatingLeastSquares | BM25Recommender, saves: sparse.csr_matrix) -> np.ndarray:
    model.fit(saves, show_progress=False)
    return model.recommend(np.arange(saves.shape[0]), saves, N=RANKING_LENGTH)[0]


def rank_with_tfidf(saves: sparse.csr_matrix, texts: list[str]) -> np.ndarray:
    """Rank by the dot product with the sum of the TF-IDF vectors of each user's saves."""
    vectors = TfidfVectorizer(strip_accents="unicode", sublinear_tf=True).fit_transform(texts)
    term_index = vectors.T.tocsr()
    return np.array([select_top_unsaved((row @ vectors @ term_index).toarray()[0], row.indices) for row in saves])


def rank_by_popularity(saves: sparse.csr_matrix) -> np.ndarray:
    save_counts = saves.getnnz(axis=0)
    return np.array([select_top_unsaved(save_counts, row.indices) for row in saves])


def select_top_unsaved(scores: np.ndarray, saved_items: np.ndarray) -> np.ndarray:
    costs = -scores.astype(float)
    costs[saved_items] = np.inf
    top_items = np.argpartition(costs, RANKING_LENGTH)[:RANKING_LENGTH]
    return top_items[np.argsort(costs[top_items], kind="stable")]


METHODS: dict[str, Callable[..., np.ndarray]] = {
    "als": rank_with_als,
    "bm25": rank_with_bm25,
    "tfidf": rank_with_tfidf,
    "popular": rank_by_popularity,
}


def main(method: str, saves_path: str, options_path: str) -> None:
    saves, options = sparse.csr_matrix(sparse.load_npz(saves_path)), json.loads(Path(options_path).read_bytes())
    with print_duration():
        rankings = METHODS[method](saves, **options)
    np.savetxt(sys.stdout, rankings, "%d")


if __name__ == "__main__":
    main(*sys.argv[1:])
