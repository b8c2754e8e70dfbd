"""The whole site on a synthetic library of 100,000 resources, 20,000 users and a million saves and ratings.

The text embeddings are synthetic too, and every user has opted in to collaboration. With `DATABASE_URL`, it runs in a
temporary database on that PostgreSQL server. Figures in bold miss their budget.
"""

import sys
from functools import partial

from benchmarks.client import SiteClient
from benchmarks.common import (
    DURATION_HEADER,
    Options,
    ProcessResult,
    format_limited,
    format_number,
    print_table,
    write_csv,
)
from benchmarks.generator import LibraryGenerator
from benchmarks.installation import Installation, Server, open_cached_installation
from benchmarks.site import pages, writes
from benchmarks.site.concurrent_load import report_load_test

RESOURCE_COUNT, USER_COUNT, FEEDBACK_COUNT = 100_000, 20_000, 1_000_000
TRAINING_TASKS = {
    "Indexing and tagging": "library.index_catalogue",
    "Finding duplicates": "library.find_duplicates",
    "Correcting noise and training the predictor": "recommender.correct_ratings",
    "Training the ranking": "recommender.train_ranking",
    "Grouping interests": "recommender.update_interests",
    "Learning how to choose for groups": "recommender.train_group_choice",
    "Collaborators for everyone": "recommender.find_collaborators_for_everyone",
}
STARTUP_BUDGET_SECONDS, WEB_PROCESS_BUDGET_MEGABYTES = 5, 500
UPLOAD_SAMPLE_SIZE = 3


def run_benchmark(options: Options) -> None:
    resource_count, user_count, feedback_count = map(options.scale_count, (RESOURCE_COUNT, USER_COUNT, FEEDBACK_COUNT))
    generator = LibraryGenerator(
        resource_count, user_count, feedback_count, abstract_fraction=0.4, rating_fraction=0.3, has_loans=False
    )
    backend = "PostgreSQL" if options.database_url else "SQLite"
    print(f"\n{backend}: {resource_count:,} resources, {user_count:,} users, {feedback_count:,} saves and ratings.")
    snapshot_path = options.get_persistent_path(f"site-{backend.lower()}-{options.scale:g}")
    populate = partial(populate_library, generator=generator, server_url=options.database_url)
    with open_cached_installation(snapshot_path, populate, options.database_url) as installation:
        contexts, routes = installation.run_step("create_client_contexts"), installation.run_step("list_routes")
        with installation.run_server() as server:
            librarian, heavy_user, large_group_owner, *users = (SiteClient(server.port, row) for row in contexts)
            timer, wait_for_jobs = (
                pages.RequestTimer(server, generator),
                partial(installation.run_step, "wait_for_jobs"),
            )
            owners = [user for user in users if user.context["is_owner"]]
            members = [user for user in users if not user.context["is_owner"]]
            phases = (
                partial(writes.measure_user_writes, timer, users),
                partial(writes.measure_list_requests, timer, owners, large_group_owner),
                partial(writes.measure_list_edits, timer, owners),
                partial(writes.measure_library_uploads, timer, members[:UPLOAD_SAMPLE_SIZE]),
                partial(pages.measure_reads, timer, librarian, owners * (pages.SAMPLE_SIZE // len(owners)), routes),
                partial(pages.measure_heavy_user, timer, heavy_user),
            )
            for run_phase in phases:
                wait_for_jobs()  # No phase competes with the jobs of an earlier one.
                run_phase()
            report_latencies(timer.measurements)
            report_load_test(installation, users, generator)
            report_processes(server)
            timer.raise_errors()


def populate_library(installation: Installation, generator: LibraryGenerator, server_url: str) -> None:
    """Import and train, and print what each command and task took."""
    directory, rows = installation.directory, []

    def record_result(label: str, result: ProcessResult) -> None:
        rows.append([label, *result.duration.format_cells(), format_number(result.peak_megabytes)])
        print(*rows[-1], sep=" | ", file=sys.stderr)

    imports = {"import_resources": generator.generate_catalogue(), "import_feedback": generator.generate_feedback()}
    for command, records in imports.items():
        record_result(f"`{command}`", installation.run_command(command, write_csv(directory / "input.csv", records)))
    installation.run_command("import_feedback", write_csv(directory / "loans.csv", generator.generate_heavy_loans()))
    installation.run_step("create_synthetic_embeddings")
    installation.run_step("enable_collaboration")
    for label, task_name in TRAINING_TASKS.items():
        record_result(label, installation.measure_step("run_task", task_name))
    record_result("All other scheduled tasks", installation.measure_step("run_remaining_tasks"))
    record_result("`--help`", installation.run_command("--help"))
    record_result("`backup`", installation.run_command("backup", directory / "backup"))
    with Installation(server_url=server_url) as empty_installation:
        record_result("`restore`", empty_installation.run_command("restore", directory / "backup"))
    print_table("Commands and tasks, start-up included", ["", *DURATION_HEADER, "Peak memory, MB"], rows)


def report_latencies(measurements: dict[str, pages.Measurement]) -> None:
    rows = (
        [label, format_limited(p95_ms, budget_ms), *map(format_number, (median_ms, cpu_ms)), budget_ms]
        for label, (p95_ms, median_ms, cpu_ms, budget_ms) in sorted(
            measurements.items(), key=lambda item: -item[1].p95_ms / item[1].budget_ms
        )
    )
    print_table("Requests, ms", ["Request", "95th percentile", "Median", "Web processor time", "Budget"], rows)
    within_budget_count = sum(result.p95_ms <= result.budget_ms for result in measurements.values())
    print(f"\n{within_budget_count} of {len(measurements)} kinds of request are within their budget.")


def report_processes(server: Server) -> None:
    megabytes = max(process.memory_info().rss for process in server.find_web_processes()) / 1e6
    limited_values = {
        "`up` until it answers, s": (server.startup_seconds, STARTUP_BUDGET_SECONDS),
        "The largest web process at the end, shared models included, MB": (megabytes, WEB_PROCESS_BUDGET_MEGABYTES),
    }
    rows = ([label, format_limited(value, limit), limit] for label, (value, limit) in limited_values.items())
    print_table("Processes", ["", "Measured", "Budget"], rows)
