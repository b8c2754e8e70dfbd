"""Matrices of saves, the rankings of Bookwheel and its peers, and the ranking metrics."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from benchmarks.common import CsvRow, Duration, get_peer_label, run_peer_script
from benchmarks.installation import Installation
from recommender.engine import metrics

RANKING_LENGTH = 20
METRIC_NAMES = ("Recall@20", "nDCG@10", "Coverage")

type Rankings = Sequence[Sequence[int]]
"""The ranked item indices of each user."""


@dataclass(frozen=True)
class Peer:
    package_name: str
    """Empty for a baseline that needs no package."""
    description: str
    method: str
    """A method of benchmarks/peers/rank.py."""
    options: Mapping[str, object]

    @property
    def label(self) -> str:
        return f"{get_peer_label(self.package_name)} {self.description}" if self.package_name else self.description

    def rank_items(self, saves: sparse.csr_array) -> tuple[Rankings, Duration]:
        """Return every user's ranking, and the duration of training and ranking."""
        with TemporaryDirectory() as directory:
            sparse.save_npz(saves_path := Path(directory, "saves.npz"), saves)
            (options_path := Path(directory, "options.json")).write_text(json.dumps(self.options))
            seconds, *lines = run_peer_script("rank.py", self.method, saves_path, options_path).stdout.splitlines()
        # implicit pads a short ranking with -1.
        rankings = [[item for item in map(int, line.split()) if item >= 0] for line in lines]
        return rankings, Duration(*map(float, seconds.split()))


def export_rankings(
    installation: Installation, user_indices: Mapping[str, int], item_indices: Mapping[str, int]
) -> tuple[Rankings, Duration]:
    """Return the list that the site serves to each user, and the duration of the export."""
    export = installation.run_command("export_recommendations", "--top", RANKING_LENGTH)
    rankings: list[list[int]] = [[] for _ in user_indices]
    for row in sorted(export.csv_rows, key=lambda row: int(row["rank"])):
        rankings[user_indices[row["user"]]].append(item_indices[row["resource"]])
    return rankings, export.duration


def group_by_user(rows: Iterable[CsvRow]) -> dict[str, list[str]]:
    """Return the resource keys of each user in `rows`."""
    keys_by_user = defaultdict(list)
    for row in rows:
        keys_by_user[row["user"]].append(row["resource"])
    return dict(keys_by_user)


def build_index(names: Iterable[str]) -> dict[str, int]:
    """Number the distinct `names` in order of first occurrence."""
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def build_save_matrix(
    rows: Iterable[CsvRow], user_indices: Mapping[str, int], item_indices: Mapping[str, int]
) -> sparse.csr_array:
    """Return users × items, with 1 for each distinct pair in `rows` whose user is in `user_indices`."""
    pairs = {(user_indices[row["user"]], item_indices[row["resource"]]) for row in rows if row["user"] in user_indices}
    coordinates = np.array(sorted(pairs), np.int32).reshape(-1, 2)
    shape = len(user_indices), len(item_indices)
    return sparse.csr_array((np.ones(len(pairs), np.float32), coordinates.T), shape=shape)


def compute_metrics(rankings: Rankings, test_saves: sparse.csr_array) -> tuple[float, float, float]:
    """Return the values of `METRIC_NAMES`. Recall and nDCG are means over the users with any of `test_saves`."""
    pairs = [(ranking, set(items)) for ranking, items in zip(rankings, test_saves.tolil().rows, strict=True) if items]
    recalls = [metrics.compute_recall(ranking, relevant_items, RANKING_LENGTH) for ranking, relevant_items in pairs]
    ndcgs = [metrics.compute_ndcg(ranking, relevant_items, 10) for ranking, relevant_items in pairs]
    coverage = len({item for ranking in rankings for item in ranking}) / test_saves.shape[1]
    return float(np.mean(recalls)), float(np.mean(ndcgs)), coverage
