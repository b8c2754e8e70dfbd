"""Runs the benchmarks and prints their results as Markdown."""

import argparse
import inspect
import os
import platform
import sys
import tempfile
import time
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import django

from benchmarks.common import Options
from bookwheel.cli import SINGLE_THREAD_ENVIRONMENT

DATASET_SOURCES = {
    "citeulike": "CiteULike-a (Wang, Chen and Li 2013), github.com/js05212/citeulike-a",
    "goodbooks": "goodbooks-10k (Zygmunt Zając), github.com/zygmuntz/goodbooks-10k",
    "itm": "ITM-Rec (Zheng 2023), github.com/irecsys/RecData",
    "loans": "a Swiss university library's loans, github.com/olivialaven/MGT502_project",
    "tib": "TIB Hannover's records, github.com/sciknoworg/subject-indexing-dataset",
    "topics": "TIB Hannover's German and English records, github.com/sciknoworg/subject-indexing-dataset",
}
DEFAULT_TOPICS = (
    "ranking",
    "newcomers",
    "arrivals",
    "loans",
    "languages",
    "tagging",
    "ratings",
    "groups",
    "importing",
    "site",
)
TOPICS = (*DEFAULT_TOPICS, "million")
"""Each topic module defines `run_benchmark(options)` and, optionally, `REQUIRED_DATASETS`."""


def main() -> int:
    arguments = parse_arguments()
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
    with tempfile.TemporaryDirectory(prefix="bookwheel-bench-") as temporary_directory:
        options = Options(
            data_directory=arguments.data.resolve(),
            cache_directory=(arguments.cache or Path(temporary_directory)).resolve(),
            is_cache_persistent=bool(arguments.cache),
            scale=arguments.scale,
            database_url=os.environ.get("DATABASE_URL", ""),
        )
        failed_topics = [topic for topic in arguments.topics or DEFAULT_TOPICS if not run_in_subprocess(topic, options)]
    if failed_topics:
        print(f"Failed: {', '.join(failed_topics)}", file=sys.stderr)
    return int(bool(failed_topics))


def parse_arguments() -> argparse.Namespace:
    dataset_lines = "\n".join(f"  {name:11}{source}" for name, source in DATASET_SOURCES.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"data sets, a directory each:\n{dataset_lines}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "topics", nargs="*", choices=TOPICS, metavar="TOPIC", help="any of %(choices)s (default: all but million)"
    )
    parser.add_argument("--data", type=Path, default="data", help="the directory of data sets (default: %(default)s)")
    parser.add_argument(
        "--scale",
        type=float,
        default=1,
        help="the fraction of the full size for site, million and importing, and of the readers that newcomers, "
        "arrivals and related works sample (default: %(default)s)",
    )
    parser.add_argument(
        "--cache",
        type=Path,
        help="a directory that keeps the embedded catalogues and the synthetic libraries for later runs, which then "
        "do not measure their import and training",
    )
    arguments = parser.parse_args()
    if not 0.01 <= arguments.scale <= 1:
        parser.error(f"--scale is {arguments.scale}, but must be from 0.01 to 1")
    return arguments


def run_in_subprocess(topic: str, options: Options) -> bool:
    """Run `topic` with a temporary BOOKWHEEL_DATA_DIR, isolated from real installations. Return whether it passed."""
    start_time = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="bookwheel-bench-") as temporary_directory:
        process = get_context("fork").Process(target=run_topic, args=(topic, options, temporary_directory))
        process.start()
        process.join()
    print(f"{topic} took {time.monotonic() - start_time:.0f} s", file=sys.stderr)
    return process.exitcode == 0


def run_topic(topic: str, options: Options, temporary_directory: str) -> None:
    for name in [name for name in os.environ if name.startswith("BOOKWHEEL_") or name in ("DATABASE_URL", "REDIS_URL")]:
        del os.environ[name]
    os.environ.update(BOOKWHEEL_DATA_DIR=temporary_directory, DJANGO_SETTINGS_MODULE="bookwheel.settings")
    django.setup()
    module = import_module(f"benchmarks.{topic}")
    print(f"\n## {topic.capitalize()}\n\n{inspect.getdoc(module) or ''}", flush=True)
    required_paths = [options.data_directory / name for name in getattr(module, "REQUIRED_DATASETS", ())]
    missing_paths = [path for path in required_paths if not path.is_dir()]
    for path in missing_paths:
        print(f"\nNot run: it needs {path}, made from {DATASET_SOURCES[path.name]}.")
    if not missing_paths:
        module.run_benchmark(options)


if __name__ == "__main__":
    sys.exit(main())
