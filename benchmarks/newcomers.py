"""Simulated newcomers: CiteULike readers with 20 saves or more, taken out of the library, who return through the API.

Half of a reader's history decides their answers, through tags that the library never sees. The other half is to be
found. They answer much as Bookwheel's model of an answer assumes, which real people may not.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from benchmarks import citeulike
from benchmarks.client import SiteClient
from benchmarks.common import CsvRow, Options, format_mean, print_table
from benchmarks.interactions import build_index, group_by_user
from recommender.engine import metrics

REQUIRED_DATASETS = ("citeulike",)
NEWCOMER_COUNT, MIN_HISTORY_LENGTH, ROUND_COUNT = 400, 20, 3
CANDIDATE_COUNT = 100
"""The length of a fetched list, from which the known half of the history is then removed."""
PREFERENCE_LABELS = ("null", "low", "medium", "high", "total")
MAX_INTEREST, LABELS_PER_INTEREST_LEVEL, ANSWER_NOISE_STD = 2, 1.5, 0.4


class TagSpace:
    """The unit TF-IDF vector of each article's tags."""

    def __init__(self, rows: Sequence[CsvRow]) -> None:
        self.item_indices = build_index(row["resource"] for row in rows)
        tag_indices = build_index(tag for row in rows for tag in row["tags"].split())
        pairs = {(item, tag_indices[tag]) for item, row in enumerate(rows) for tag in row["tags"].split()}
        items, tags = np.array(sorted(pairs)).T
        weights = 1 + np.log((1 + len(rows)) / (1 + np.bincount(tags)))[tags]
        norms = np.sqrt(np.bincount(items, weights**2))
        self.vectors = sparse.csr_array((weights / norms[items], (items, tags)), (len(rows), len(tag_indices)))

    def compute_interest_levels(self, known_keys: Iterable[str]) -> np.ndarray:
        """Return 0 for the article least like `known_keys`, 1 at the top tenth, and 2 within the top hundredth."""
        profile = self.vectors[[self.item_indices[key] for key in known_keys]].sum(axis=0)
        top_fractions = rankdata(-(self.vectors @ profile), method="max") / len(self.item_indices)
        return np.minimum(-np.log10(top_fractions), MAX_INTEREST)


class Newcomer:
    def __init__(self, history: Sequence[str], tag_space: TagSpace, seed: str) -> None:
        self.rng, self.item_indices = random.Random(seed), tag_space.item_indices
        shuffled_keys, known_count = self.rng.sample(history, len(history)), len(history) // 2
        self.known_keys = shuffled_keys[:known_count]
        self.relevant_items = {self.item_indices[key] for key in shuffled_keys[known_count:]}
        self.interest_levels = tag_space.compute_interest_levels(self.known_keys)

    def simulate_sessions(self, answering_client: SiteClient, naming_client: SiteClient) -> Iterator[tuple[str, float]]:
        """Yield the description and nDCG@10 of each stage, in two separate accounts."""
        self._answer_rounds(answering_client)
        yield "12 answers, in three rounds", self._score_recommendations(answering_client)
        naming_client.context["key"] = self.known_keys[0]
        [resource] = naming_client.time_request("GET", "/api/v1/resources/?key={key}")["results"]
        naming_client.time_request("PUT", f"/api/v1/feedback/{resource['id']}/", {"saved": True})
        yield "One named resource", self._score_recommendations(naming_client)
        self._answer_rounds(naming_client)
        yield "One named resource, then 12 answers", self._score_recommendations(naming_client)

    def compute_ndcg(self, ranked_keys: Iterable[str]) -> float:
        ranked_items = [self.item_indices[key] for key in ranked_keys if key not in self.known_keys]
        return metrics.compute_ndcg(ranked_items, self.relevant_items, 10)

    def _score_recommendations(self, client: SiteClient) -> float:
        return self.compute_ndcg(client.fetch_ranked_keys(f"/api/v1/recommendations/?limit={CANDIDATE_COUNT}"))

    def _answer_rounds(self, client: SiteClient) -> None:
        """In each round, compare the first resource with each of the others."""
        for _ in range(ROUND_COUNT):
            comparison = client.time_request("POST", "/api/v1/comparisons/", {})
            first, *others = comparison["resources"]
            judgements = [
                {"first": first["id"], "second": other["id"], "preference": self._compare(first["key"], other["key"])}
                for other in others
            ]
            client.time_request("POST", f"/api/v1/comparisons/{comparison['id']}/answers/", {"judgements": judgements})

    def _compare(self, first_key: str, second_key: str) -> str:
        first_level, second_level = self.interest_levels[[self.item_indices[first_key], self.item_indices[second_key]]]
        mean_index = PREFERENCE_LABELS.index("medium") + LABELS_PER_INTEREST_LEVEL * (first_level - second_level)
        index = round(self.rng.gauss(mean_index, ANSWER_NOISE_STD))
        return PREFERENCE_LABELS[min(max(index, 0), len(PREFERENCE_LABELS) - 1)]


def run_benchmark(options: Options) -> None:
    saves, tag_space = citeulike.read_rows(options, "train", "test"), TagSpace(citeulike.read_rows(options, "tags"))
    histories = group_by_user(saves)
    eligible_usernames = sorted(username for username, keys in histories.items() if len(keys) >= MIN_HISTORY_LENGTH)
    usernames = random.Random(0).sample(eligible_usernames, options.scale_count(NEWCOMER_COUNT))
    remaining_usernames = histories.keys() - usernames
    saves = [row for row in saves if row["user"] in remaining_usernames]
    popular_keys = [key for key, _ in Counter(row["resource"] for row in saves).most_common(CANDIDATE_COUNT)]
    ndcgs = defaultdict(list)
    with citeulike.open_library(options, saves) as installation:
        installation.run_step("train_ranking")
        with installation.run_server() as server:
            client_pairs = (
                installation.create_clients(server, (f"{prefix}-{username}" for username in usernames))
                for prefix in ("answering", "naming")
            )
            for username, *clients in zip(usernames, *client_pairs, strict=True):
                newcomer = Newcomer(histories[username], tag_space, seed=username)
                ndcgs["Nothing: the most saved articles"].append(newcomer.compute_ndcg(popular_keys))
                for stage, ndcg in newcomer.simulate_sessions(*clients):
                    ndcgs[stage].append(ndcg)
    rows = ([stage, format_mean(values)] for stage, values in ndcgs.items())
    print_table(f"{len(usernames)} newcomers (95% intervals)", ["What the newcomer gave", "nDCG@10"], rows)
