"""The Kendall consensus search compared with corankco's BioConsert, on the same rankings."""

import json
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.common import get_peer_label, print_table, run_peer_script
from recommender.engine.groups import kendall
from recommender.engine.scoring import Array

MEMBER_COUNTS = (3, 10, 30)
RESOURCE_COUNTS = (20, 50, 100, 200)
SHARED_SCORE_WEIGHTS = (0, 0, 0, 0.7, 0.7, 0.7)
"""For each trial, the weight of the score component that all members share."""


def run_benchmark() -> None:
    rng, shapes = np.random.default_rng(2024), list(product(MEMBER_COUNTS, RESOURCE_COUNTS))
    trials = [
        rng.normal(size=shape) + weight * rng.normal(size=shape[1])
        for shape in shapes
        for weight in SHARED_SCORE_WEIGHTS
    ]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "orders.json"
        path.write_text(json.dumps([np.argsort(-scores).tolist() for scores in trials]))
        peer_results = np.reshape(json.loads(run_peer_script("consensus.py", path).stdout), (len(shapes), -1, 2))
    results = np.reshape([_measure_search(scores) for scores in trials], peer_results.shape)
    gap_percentages = 100 * (results[..., 0] / peer_results[..., 0] - 1)
    mean_milliseconds = 1000 * np.stack([results, peer_results], 1)[..., 1].mean(axis=2)
    rows = [
        [*shape, gaps.mean(), gaps.max(), *(f"{duration:.1f}" for duration in durations)]
        for shape, gaps, durations in zip(shapes, gap_percentages, mean_milliseconds, strict=True)
    ]
    header = ["Members", "Resources", "Distance above BioConsert's, %", "At worst, %", "Ours, ms", "BioConsert, ms"]
    print_table(f"The Kendall search beside {get_peer_label('corankco')}, in processor time", header, rows)


def _measure_search(scores: Array) -> tuple[float, float]:
    """Return the Kendall distance of the consensus order for `scores`, and the search's CPU seconds."""
    start_time = time.process_time()
    preference_matrix = kendall.build_preference_matrix(scores, np.ones(len(scores)))
    order = kendall.find_consensus_order(preference_matrix, np.random.default_rng(0))
    return float(kendall.compute_distances(preference_matrix, order[None])[0]), time.process_time() - start_time
