"""The default ranking compared with implicit on CiteULike, from titles only: training, and the top 20 of every user.

Bookwheel runs on one thread, with the text embeddings already computed, and implicit on every core. The first row
ranks arrays in memory, as the peers do, but its training also reads the database and stores the model. The second
serves the same model through `export_recommendations`.

LensKit's EASE is left out. It multiplies a dense vector by a dense articles × articles matrix of 1.15 GB for each
user, which takes minutes, and its Recall@20 was below that of ALS.
"""

import numpy as np

from accounts.models.people import Person
from benchmarks import citeulike
from benchmarks.common import DURATION_HEADER, Options, print_table, time_call
from benchmarks.interactions import (
    METRIC_NAMES,
    RANKING_LENGTH,
    Peer,
    Rankings,
    build_index,
    build_save_matrix,
    compute_metrics,
    export_rankings,
)
from jobs.queue import ignore_progress
from library.models.resources import Resource
from recommender.data.corpus import load_corpus
from recommender.engine.ranking.reranking import rank_items
from recommender.engine.scoring import Corpus, build_user_queries
from recommender.interests.reclustering import update_stale_interests
from recommender.ranking.model import load_trained_model
from recommender.ranking.training import train_model

REQUIRED_DATASETS = ("citeulike",)
PEERS = (
    Peer("implicit", "ALS, 1024 factors", "als", {"factors": 1024, "regularization": 30, "alpha": 40}),
    Peer("implicit", "BM25", "bm25", {"K": 1500, "K1": 1.2, "B": 0.5}),
)


def run_benchmark(options: Options) -> None:
    with citeulike.open_library(options, citeulike.read_rows(options, "train"), in_process=True) as installation:
        _, training_duration = time_call(train_model)
        corpus, resource_ids, user_ids = load_corpus()
        usernames = dict(Person.objects.values_list("pk", "username"))
        keys = dict(Resource.objects.values_list("pk", "key"))
        user_indices = build_index(usernames[pk] for pk in user_ids.tolist())
        item_indices = build_index(keys[pk] for pk in resource_ids.tolist())
        rankings, ranking_duration = time_call(_rank_in_memory, corpus)
        update_stale_interests(ignore_progress)
        served_rankings, export_duration = export_rankings(installation, user_indices, item_indices)
    results = {
        "Bookwheel": (rankings, training_duration + ranking_duration),
        "Bookwheel, as served": (served_rankings, training_duration + export_duration),
    }
    results |= {peer.label: peer.rank_items(corpus.saves) for peer in PEERS}
    test_saves = build_save_matrix(citeulike.read_rows(options, "test"), user_indices, item_indices)
    rows = (
        (label, *compute_metrics(rankings, test_saves), *duration.format_cells())
        for label, (rankings, duration) in results.items()
    )
    title = f"Ranking {corpus.item_count:,} articles for {corpus.user_count:,} readers"
    print_table(title, ["Method", *METRIC_NAMES, *DURATION_HEADER], rows)
    print(f"\nBookwheel's training takes {training_duration.cpu_seconds:.1f} s of that processor time.")


def _rank_in_memory(corpus: Corpus) -> Rankings:
    if not (model := load_trained_model()):
        raise RuntimeError("train_model stored no ranking model.")
    allowed, queries = np.ones(corpus.item_count, bool), build_user_queries(corpus)
    return [rank_items(model.scorer, query, allowed, RANKING_LENGTH).items.tolist() for query in queries]
