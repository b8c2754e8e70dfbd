"""A synthetic library of a million records, 30,000 readers and 515,000 loans, on SQLite and without the text model.

A twentieth of the feedback is ratings, so that the predictor is trained too. Times are processor time, unless the row
says otherwise. Figures in bold miss their target.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

from benchmarks.client import SiteClient, wait_until
from benchmarks.common import Options, format_limited, print_table, write_csv
from benchmarks.generator import LibraryGenerator
from benchmarks.installation import Installation, Server, open_cached_installation, sum_cpu_seconds
from benchmarks.site.pages import SAMPLE_SIZE, RequestTimer, select_random_resource

RESOURCE_COUNT, USER_COUNT, FEEDBACK_COUNT = 1_000_000, 30_000, 515_000
NEW_RECORD_COUNT, NEW_TOPIC, NEW_RECORD_TIMEOUT_SECONDS = 200, "superconducting qubits", 600
MODEL_RELOAD_SECONDS = 15
"""How long requests continue after a model is published, so that every web process loads it."""
RECOMMENDATIONS_URL = "/api/v1/recommendations/?limit=20"


class Figure(NamedTuple):
    label: str
    value: float
    target: float | None = None


def run_benchmark(options: Options) -> None:
    resource_count, user_count, feedback_count = map(options.scale_count, (RESOURCE_COUNT, USER_COUNT, FEEDBACK_COUNT))
    generator = LibraryGenerator(
        resource_count, user_count, feedback_count, abstract_fraction=0, rating_fraction=0.05, has_loans=True
    )
    print(f"\n{resource_count:,} records, {user_count:,} readers, {feedback_count:,} loans and ratings.")
    snapshot_path = options.get_persistent_path(f"million-{options.scale:g}")
    populate = partial(_populate_library, generator=generator)
    with open_cached_installation(snapshot_path, populate, BOOKWHEEL_TEXT_MODEL="") as installation:
        idle_seconds = sum(installation.run_step("measure_idle_tasks").values())
        _print_figures("Idle", Figure("Scheduled work in ten minutes when nothing has changed, s", idle_seconds, 1))
        contexts = installation.run_step("create_client_contexts")
        with installation.run_server() as server:
            _, heavy_user, _, *users = (SiteClient(server.port, context) for context in contexts)
            installation.run_step("wait_for_jobs")
            timer = RequestTimer(server, generator)
            _report_requests(timer, users, heavy_user)
            _report_new_records(installation, server, generator)
            _report_model_swap(installation, timer, users[0])


def _populate_library(installation: Installation, generator: LibraryGenerator) -> None:
    input_path, backup_path = installation.directory / "input.csv", installation.directory / "backup"
    import_result = installation.run_command("import_resources", write_csv(input_path, generator.generate_catalogue()))
    for rows in generator.generate_feedback(), generator.generate_heavy_loans():
        installation.run_command("import_feedback", write_csv(input_path, rows))
    refresh_result = installation.run_command("refresh")
    installation.run_command("backup", backup_path)
    _print_figures(
        "Import and training",
        Figure("`import_resources`, s", import_result.duration.cpu_seconds, 175),
        Figure("All training (`refresh`), s", refresh_result.duration.cpu_seconds),
        Figure("All training, peak memory, MB", refresh_result.peak_megabytes, 2000),
        Figure("A backup, MB", backup_path.stat().st_size / 1e6),
    )
    installation.run_step("run_remaining_tasks")


def _report_requests(timer: RequestTimer, users: list[SiteClient], heavy_user: SiteClient) -> None:
    for client in users[:SAMPLE_SIZE]:  # Warm-up: each web process loads the models.
        client.time_request("GET", "/")
        client.time_request("GET", "/catalogue/?q=warm")
    requests = (
        ("Recommendations", users, RECOMMENDATIONS_URL, 40),
        ("The home page", users, "/", 40),
        ("Search, three words", users, "/api/v1/resources/?q={words}", 60),
        ("Search, one word", users, "/api/v1/resources/?q={word}", 60),
        ('A search for "the"', users, "/api/v1/resources/?q=the", 200),
        ("Recommendations for the reader with the most loans", [heavy_user] * SAMPLE_SIZE, RECOMMENDATIONS_URL, 40),
        ("That reader's home page", [heavy_user] * SAMPLE_SIZE, "/", 40),
    )
    for label, clients, url_template, _ in requests:
        timer.measure_request(clients, "GET", url_template, label=label)
    timer.raise_errors()
    figures = [Figure(label, timer.measurements[label].cpu_ms, target_ms) for label, _, _, target_ms in requests]
    _print_figures("Requests, mean ms", *figures)


def _report_new_records(installation: Installation, server: Server, generator: LibraryGenerator) -> None:
    records = generator.generate_new_records(NEW_RECORD_COUNT)
    records = [record | {"title": f"{NEW_TOPIC} {record['title']}", "disciplines": ""} for record in records]
    new_keys, [follower] = {record["id"] for record in records}, installation.create_clients(server, ["follower"])
    follower.context["topic"] = NEW_TOPIC
    follower.time_request("POST", "/api/v1/interests/", {"topic": NEW_TOPIC})
    installation.run_step("wait_for_jobs")

    def are_new_records_available() -> bool:
        search_results = follower.time_request("GET", "/api/v1/resources/?q={topic}")["results"]
        is_searchable = any(resource["key"] in new_keys and resource["disciplines"] for resource in search_results)
        return is_searchable and not new_keys.isdisjoint(follower.fetch_ranked_keys(RECOMMENDATIONS_URL))

    workers = server.find_background_processes()
    start_cpu_seconds = sum_cpu_seconds(workers)
    installation.run_command("import_resources", write_csv(installation.directory / "new.csv", records))
    start_time = time.monotonic()
    wait_until(are_new_records_available, "the new records", NEW_RECORD_TIMEOUT_SECONDS)
    delay_seconds = time.monotonic() - start_time
    installation.run_step("wait_for_jobs")
    _print_figures(
        f"After {NEW_RECORD_COUNT} new records",
        Figure("All background work, s", sum_cpu_seconds(workers) - start_cpu_seconds, 15),
        Figure("Elapsed time until they are searchable, tagged and recommended, s", delay_seconds, 60),
    )


def _report_model_swap(installation: Installation, timer: RequestTimer, client: SiteClient) -> None:
    def publish_and_wait() -> None:
        installation.run_step("republish_ranking_model")
        time.sleep(MODEL_RELOAD_SECONDS)

    client.latencies.clear()
    with ThreadPoolExecutor(1) as executor:
        publication = executor.submit(publish_and_wait)
        while not publication.done():
            select_random_resource(client, timer.rng, timer.generator)
            client.time_request("PUT", "/api/v1/feedback/{resource}/", {"saved": True})
            client.time_request("GET", RECOMMENDATIONS_URL)
            time.sleep(0.1)
        publication.result()
    slowest_ms = max(chain(*client.latencies.values()))
    _print_figures("While a model is published", Figure("The slowest save or recommendation, elapsed ms", slowest_ms))


def _print_figures(title: str, *figures: Figure) -> None:
    rows = ([label, format_limited(value, target or value), target or ""] for label, value, target in figures)
    print_table(title, ["", "Measured", "Target"], rows)
