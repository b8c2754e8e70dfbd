"""A load test: concurrent users send requests while background tasks run."""

import random
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from statistics import median

from benchmarks.client import Body, SiteClient, UnexpectedStatusError, compute_p95
from benchmarks.common import format_limited, format_number, print_table, write_csv
from benchmarks.generator import LibraryGenerator
from benchmarks.installation import Installation
from benchmarks.site.pages import select_random_resource

MIN_DURATION_SECONDS, MAX_DURATION_SECONDS = 15, 90
MEAN_DELAY_SECONDS = 1
P95_BUDGET_MS = 500
REQUEST_MIX: list[tuple[str, str, Body | None]] = [
    ("GET", "/", None),
    ("GET", "/catalogue/?q={words}", None),
    ("GET", "/catalogue/{resource}/", None),
    ("POST", "/feedback/{resource}/", {"saved": "true"}),
    ("GET", "/api/v1/recommendations/?limit=20", None),
    ("PUT", "/api/v1/feedback/{resource}/", {"rating": 4}),
    ("POST", "/api/v1/comparisons/", {}),
    ("GET", "/library/", None),
    ("GET", "/groups/lists/{list}/", None),
]


def report_load_test(installation: Installation, clients: Sequence[SiteClient], generator: LibraryGenerator) -> None:
    """Send random requests from all `clients` while a tenth more records are imported and the models retrain."""
    path = write_csv(installation.directory / "new.csv", generator.generate_new_records(generator.resource_count // 10))
    lists_by_group = {client.context["group"]: client.context["list"] for client in clients if "list" in client.context}
    installation.run_step("wait_for_jobs")
    start_time, latencies, errors = time.monotonic(), defaultdict[str, list[float]](list), []

    def should_continue() -> bool:
        elapsed_seconds = time.monotonic() - start_time
        has_running_task = not all(future.done() for future in futures)
        return elapsed_seconds < MIN_DURATION_SECONDS or (elapsed_seconds < MAX_DURATION_SECONDS and has_running_task)

    def simulate_user(client: SiteClient) -> None:
        client.latencies, rng = latencies, random.Random(client.context["person"])
        client.context["list"] = lists_by_group[client.context["group"]]
        while should_continue():
            time.sleep(rng.uniform(0, 2 * MEAN_DELAY_SECONDS))
            select_random_resource(client, rng, generator)
            try:
                client.time_request(*rng.choice(REQUEST_MIX))
            except (UnexpectedStatusError, OSError) as error:
                errors.append(error)

    with ThreadPoolExecutor(len(clients) + 2) as executor:
        futures = [
            executor.submit(installation.run_command, "import_resources", path),
            executor.submit(installation.measure_step, "retrain_models", MAX_DURATION_SECONDS),
        ]
        list(executor.map(simulate_user, clients))
        duration_seconds = time.monotonic() - start_time
        for future in futures:
            future.result()
    for error in errors[:3]:
        print(error, file=sys.stderr)
    samples = {"All": list(chain(*latencies.values()))} | {
        f"`{label}`": latencies[label] for label in sorted(latencies)
    }
    rows = (
        [label, format_limited(compute_p95(values), P95_BUDGET_MS), *map(format_number, (median(values), max(values)))]
        for label, values in samples.items()
    )
    title = f"{len(clients)} researchers at once, during an import and a retraining, ms"
    print_table(title, ["Request", "95th percentile", "Median", "Slowest"], rows)
    print(f"\n{len(samples['All']):,} requests in {duration_seconds:.0f} s, and {len(errors)} errors.")
