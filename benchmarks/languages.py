"""A German and English catalogue, queried in German: search, followed topics, and disciplines with no examples.

A query is a subject heading, and the relevant records are those that cataloguers gave it. The library never sees the
headings. Each query is limited to records in one language, so the English figures measure retrieval across languages.
Bookwheel answers through its API. The text model alone ranks by the cosine of centred vectors.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.conf import settings

from benchmarks.common import CsvRow, Options, get_peer_label, print_table, read_csv, run_peer_script
from benchmarks.installation import Installation, open_catalogue
from benchmarks.interactions import build_index
from library.disciplines import DEFAULT_NAMES, SLUGS
from library.embeddings.encoder import TextEncoder
from library.embeddings.vectors import get_current_vectors, read_vectors
from library.models.resources import Resource
from recommender.engine import metrics
from recommender.engine.arrays import normalize_l2
from recommender.engine.scoring import Array

REQUIRED_DATASETS = ("topics",)
LANGUAGE_LABELS = {"de": "German records", "en": "English records"}
QUERY_LANGUAGE = "de"
RANKING_LENGTH = 10
BM25_TITLE_WEIGHT = 2


class Query(NamedTuple):
    heading: str
    language: str
    """The language of the records that are searched."""


type Results = dict[Query, list[str]]
"""The ranked resource keys of each query."""


class TextModelBaseline:
    """The cosine similarity of the stored text vectors, each language centred on its own mean."""

    def __init__(self, language: str) -> None:
        resource_ids, vectors = read_vectors(get_current_vectors().filter(resource__language=language))
        keys = dict(Resource.objects.values_list("pk", "key"))
        self.keys = [keys[pk] for pk in resource_ids.tolist()]
        self.mean_vector = vectors.mean(axis=0)
        self.vectors = normalize_l2(vectors - self.mean_vector)

    def compute_similarities(self, query_vectors: Array) -> Array:
        """Return queries × `keys`."""
        return normalize_l2(query_vectors - self.mean_vector) @ self.vectors.T


def run_benchmark(options: Options) -> None:
    directory = options.data_directory / "topics"
    records, relevant_keys = read_csv(directory / "resources.csv"), defaultdict[Query, set[str]](set)
    for row in read_csv(directory / "headings.csv"):
        relevant_keys[Query(row["heading"], row["language"])].add(row["resource"])
    queries = list(relevant_keys)
    with open_catalogue(options, "topics", directory / "resources.csv", in_process=True) as installation:
        installation.run_step("train_ranking")
        exported_records = installation.run_command("export_resources", "--format", "csv").csv_rows
        search_results, topic_results = _query_bookwheel(installation, queries)
    encoder = TextEncoder(settings.TEXT_MODEL)
    baselines = {language: TextModelBaseline(language) for language in LANGUAGE_LABELS}
    results = {
        "Bookwheel, search": search_results,
        "Bookwheel, followed topic": topic_results,
        f"{get_peer_label('bm25s')} with Snowball stems": _search_with_bm25(records, queries),
        "The text model alone": _search_with_text_model(encoder, baselines, queries),
    }
    rows = ([label, *_compute_mean_ndcgs(rankings, relevant_keys)] for label, rankings in results.items())
    print_table(f"nDCG@10 of {len(queries):,} German queries", ["Method", *LANGUAGE_LABELS.values()], rows)

    answers = read_csv(directory / "answers.csv")
    first_disciplines = {
        "Bookwheel": {row["id"]: row["disciplines"].split(";")[0].split("=")[0].strip() for row in exported_records},
        "The text model alone: the nearest discipline name": _tag_with_text_model(encoder, baselines.values()),
    }
    rows = ([label, *_compute_accuracies(slugs, answers, records)] for label, slugs in first_disciplines.items())
    print_table(f"The first discipline of {len(answers):,} records", ["Tagger", *LANGUAGE_LABELS.values()], rows)


def _query_bookwheel(installation: Installation, queries: Sequence[Query]) -> tuple[Results, Results]:
    """Return the search results, and the recommendations of a new user who follows only the query's heading."""
    usernames = (f"reader-{index}" for index in range(len(queries)))
    search_results, topic_results = {}, {}
    with installation.run_server() as server:
        for query, client in zip(queries, installation.create_clients(server, usernames), strict=True):
            filters = urlencode({"languages": query.language, "limit": RANKING_LENGTH})
            page = client.time_request("GET", f"/api/v1/resources/?{urlencode({'q': query.heading})}&{filters}")
            search_results[query] = [resource["key"] for resource in page["results"]]
            client.time_request("POST", "/api/v1/interests/", {"topic": query.heading})
            topic_results[query] = client.fetch_ranked_keys(f"/api/v1/recommendations/?{filters}")
    return search_results, topic_results


def _search_with_bm25(records: Sequence[CsvRow], queries: Sequence[Query]) -> Results:
    results = {}
    for language in LANGUAGE_LABELS:
        language_records = [record for record in records if record["language"] == language]
        texts = [f"{record['title']} " * BM25_TITLE_WEIGHT + record["abstract"] for record in language_records]
        headings = [query.heading for query in queries if query.language == language]
        with TemporaryDirectory() as directory:
            input_path = Path(directory, "input.json")
            input_path.write_text(json.dumps({"texts": texts, "queries": headings, "language": language}))
            rankings = json.loads(run_peer_script("search.py", input_path).stdout)
        for heading, indices in zip(headings, rankings, strict=True):
            results[Query(heading, language)] = [language_records[index]["id"] for index in indices]
    return results


def _search_with_text_model(
    encoder: TextEncoder, baselines: Mapping[str, TextModelBaseline], queries: Sequence[Query]
) -> Results:
    results = {}
    for query in queries:
        baseline = baselines[query.language]
        query_vectors = encoder.encode([query.heading], language=QUERY_LANGUAGE, is_query=True)
        order = np.argsort(-baseline.compute_similarities(query_vectors)[0])
        results[query] = [baseline.keys[index] for index in order[:RANKING_LENGTH]]
    return results


def _tag_with_text_model(encoder: TextEncoder, baselines: Iterable[TextModelBaseline]) -> dict[str, str]:
    """Return the slug of the nearest discipline name, by resource key."""
    name_vectors = encoder.encode(list(DEFAULT_NAMES.values()), language="en", is_query=True)
    return {
        key: SLUGS[discipline]
        for baseline in baselines
        for key, discipline in zip(
            baseline.keys, baseline.compute_similarities(name_vectors).argmax(axis=0), strict=True
        )
    }


def _compute_mean_ndcgs(results: Results, relevant_keys: Mapping[Query, set[str]]) -> list[float]:
    """Return the mean nDCG for each of `LANGUAGE_LABELS`."""
    ndcgs = defaultdict(list)
    for query, keys in relevant_keys.items():
        indices = build_index([*results[query], *keys])
        ranked_items, relevant_items = [indices[key] for key in results[query]], {indices[key] for key in keys}
        ndcgs[query.language].append(metrics.compute_ndcg(ranked_items, relevant_items, RANKING_LENGTH))
    return [fmean(ndcgs[language]) for language in LANGUAGE_LABELS]


def _compute_accuracies(slugs: Mapping[str, str], answers: Iterable[CsvRow], records: Iterable[CsvRow]) -> list[float]:
    """Return, for each of `LANGUAGE_LABELS`, the fraction of `answers` that contain the record's slug in `slugs`."""
    languages, outcomes = {record["id"]: record["language"] for record in records}, defaultdict(list)
    for answer in answers:
        outcomes[languages[answer["id"]]].append(slugs.get(answer["id"]) in answer["disciplines"].split())
    return [fmean(outcomes[language]) for language in LANGUAGE_LABELS]
