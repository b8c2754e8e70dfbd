"""A university library's loans, forwards in time: what its readers borrow for the first time in the next months.

Readers with no earlier loan are left out. Bookwheel's lists are those of `export_recommendations`, as the site serves
them. Its time is that of two whole commands, training and exporting, after the catalogue is indexed. The peers' times
are of arrays in memory. Related works are what an anonymous visitor is shown for a reader's latest loan.
"""

import random
from collections.abc import Sequence
from statistics import median

from benchmarks.client import SiteClient, compute_p95
from benchmarks.common import DURATION_HEADER, CsvRow, Options, format_mean, format_number, print_table, read_csv
from benchmarks.installation import Installation, open_catalogue
from benchmarks.interactions import (
    METRIC_NAMES,
    Peer,
    build_index,
    build_save_matrix,
    compute_metrics,
    export_rankings,
    group_by_user,
)

REQUIRED_DATASETS = ("loans",)
TFIDF_FIELDS = ("title", "subjects", "authors", "publisher")
RELATED_URL_TEMPLATE = "/api/v1/related/?key={key}&limit=10"


def run_benchmark(options: Options) -> None:
    directory = options.data_directory / "loans"
    books, earlier_loans, later_loans = (
        read_csv(directory / f"{name}.csv") for name in ("resources", "before", "after")
    )
    user_indices = build_index(loan["user"] for loan in earlier_loans)
    item_indices = build_index(book["id"] for book in books)
    with open_catalogue(options, "loans", directory / "resources.csv") as installation:
        installation.run_command("import_feedback", directory / "before.csv")
        training_duration = installation.measure_step("train_ranking").duration
        rankings, export_duration = export_rankings(installation, user_indices, item_indices)
        _report_related_works(installation, earlier_loans, later_loans, options)
    train_saves = build_save_matrix(earlier_loans, user_indices, item_indices)
    test_saves = build_save_matrix(later_loans, user_indices, item_indices) > train_saves
    texts = [" ".join(book[name] for name in TFIDF_FIELDS) for book in books]
    peers = (
        Peer("scikit-learn", "TF-IDF", "tfidf", {"texts": texts}),
        Peer("implicit", "ALS, 256 factors", "als", {"factors": 256, "regularization": 30, "alpha": 80}),
        Peer("implicit", "BM25", "bm25", {"K": 200, "K1": 1.2, "B": 0.5}),
        Peer("", "Most borrowed", "popular", {}),
    )
    results = {"Bookwheel": (rankings, training_duration + export_duration)}
    results |= {peer.label: peer.rank_items(train_saves) for peer in peers}
    rows = (
        (label, *compute_metrics(rankings, test_saves), *duration.format_cells())
        for label, (rankings, duration) in results.items()
    )
    title = f"Later loans of {(test_saves.sum(axis=1) > 0).sum():,} readers, among {len(books):,} books"
    print_table(title, ["Method", *METRIC_NAMES, *DURATION_HEADER], rows)


def _report_related_works(
    installation: Installation, earlier_loans: Sequence[CsvRow], later_loans: Sequence[CsvRow], options: Options
) -> None:
    latest_keys = {loan["user"]: loan["resource"] for loan in sorted(earlier_loans, key=lambda loan: loan["date"])}
    later_keys, recalls = group_by_user(later_loans), []
    usernames = sorted(latest_keys.keys() & later_keys.keys())
    with installation.run_server() as server:
        visitor = SiteClient(server.port, {})
        for username in random.Random(0).sample(usernames, options.scale_count(len(usernames))):
            visitor.context["key"], relevant_keys = latest_keys[username], set(later_keys[username])
            hits = relevant_keys.intersection(visitor.fetch_ranked_keys(RELATED_URL_TEMPLATE))
            recalls.append(len(hits) / len(relevant_keys))
    [latencies] = visitor.latencies.values()
    row = [format_mean(recalls), format_number(median(latencies)), format_number(compute_p95(latencies))]
    header = ["Recall@10 of the next loans", "Median, ms", "95th percentile, ms"]
    print_table(f"Related works for {len(recalls):,} readers' latest loans", header, [row])
