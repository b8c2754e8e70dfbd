"""New acquisitions: a random fifth of CiteULike's articles lose their saves. Which of them did each reader save?

Those articles get a publication type of their own, so that the API can rank them alone.
"""

import random

from benchmarks import citeulike
from benchmarks.common import Options, print_table, write_csv
from benchmarks.interactions import (
    METRIC_NAMES,
    RANKING_LENGTH,
    build_index,
    build_save_matrix,
    compute_metrics,
    group_by_user,
)

REQUIRED_DATASETS = ("citeulike",)
READER_COUNT = 1000
ARRIVAL_TYPE = "report"


def run_benchmark(options: Options) -> None:
    rng, articles = random.Random(0), citeulike.read_rows(options, "resources")
    arrivals = [article | {"type": ARRIVAL_TYPE} for article in rng.sample(articles, len(articles) // 5)]
    item_indices, saves = build_index(row["id"] for row in arrivals), citeulike.read_rows(options, "train", "test")
    earlier_saves = [row for row in saves if row["resource"] not in item_indices]
    later_saves = [row for row in saves if row["resource"] in item_indices]
    eligible_usernames = sorted(group_by_user(earlier_saves).keys() & group_by_user(later_saves).keys())
    usernames = rng.sample(eligible_usernames, options.scale_count(READER_COUNT))
    with citeulike.open_library(options, earlier_saves) as installation:
        installation.run_command("import_resources", write_csv(installation.directory / "arrivals.csv", arrivals))
        installation.run_step("index_catalogue")
        installation.run_step("train_ranking")
        with installation.run_server() as server:
            url = f"/api/v1/recommendations/?types={ARRIVAL_TYPE}&limit={RANKING_LENGTH}"
            key_lists = [client.fetch_ranked_keys(url) for client in installation.create_clients(server, usernames)]
    rankings = {
        "Bookwheel": [[item_indices[key] for key in keys] for keys in key_lists],
        "A random order": [rng.sample(range(len(arrivals)), RANKING_LENGTH) for _ in usernames],
    }
    test_saves = build_save_matrix(later_saves, build_index(usernames), item_indices)
    rows = ([label, *compute_metrics(user_rankings, test_saves)] for label, user_rankings in rankings.items())
    print_table(f"{len(arrivals):,} arrivals, for {len(usernames):,} readers", ["Method", *METRIC_NAMES], rows)
