"""Shared benchmark utilities: options, timing, peer scripts, CSV files and Markdown tables."""

import csv
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from statistics import NormalDist, fmean, stdev
from typing import Any

PROJECT_ROOT = Path(__file__).resolve().parent.parent
PEER_VIRTUALENV = PROJECT_ROOT / ".venv-peers"
DURATION_HEADER = ("Elapsed, s", "Processor, s")
type CsvRow = dict[str, str]

# Linux includes the parent's memory in a child's peak RSS, so commands are spawned from this minimal process.
_MEASUREMENT_SCRIPT = """
import os, sys, time
start_time = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    peak_megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(time.perf_counter() - start_time, usage.ru_utime + usage.ru_stime, peak_megabytes, file=file)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Options:
    data_directory: Path
    cache_directory: Path
    """Holds the snapshots of installations that several topics use."""
    is_cache_persistent: bool
    scale: float
    database_url: str

    def scale_count(self, count: int) -> int:
        return round(self.scale * count)

    def get_persistent_path(self, name: str) -> Path | None:
        """Return the path of a snapshot that only a later run would use, or None if the cache is temporary."""
        return self.cache_directory / name if self.is_cache_persistent else None


@dataclass(frozen=True)
class Duration:
    wall_seconds: float
    cpu_seconds: float

    def __add__(self, other: Duration) -> Duration:
        return Duration(self.wall_seconds + other.wall_seconds, self.cpu_seconds + other.cpu_seconds)

    def format_cells(self) -> tuple[str, str]:
        """Return the cells under `DURATION_HEADER`."""
        return f"{self.wall_seconds:.1f}", f"{self.cpu_seconds:.1f}"


@dataclass(frozen=True)
class ProcessResult:
    """The standard output and resource usage of a finished process."""

    stdout: str
    duration: Duration
    peak_megabytes: float

    @property
    def csv_rows(self) -> list[CsvRow]:
        return list(csv.DictReader(io.StringIO(self.stdout.removeprefix("\ufeff"))))


def measure_process(*command: object, environment: Mapping[str, str] | None = None) -> ProcessResult:
    """Run `command` to completion. Raise `RuntimeError` with the end of its stderr if it fails."""
    arguments = list(map(str, command))
    with tempfile.NamedTemporaryFile("r") as usage_file:
        process = subprocess.run(
            [sys.executable, "-S", "-c", _MEASUREMENT_SCRIPT, usage_file.name, *arguments],
            env=environment,
            cwd=PROJECT_ROOT,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if process.returncode:
            raise RuntimeError(f"{' '.join(arguments)} failed:\n{process.stderr[-2000:]}")
        wall_seconds, cpu_seconds, peak_megabytes = map(float, usage_file.read().split())
        return ProcessResult(process.stdout, Duration(wall_seconds, cpu_seconds), peak_megabytes)


def run_peer_script(script_name: str, *arguments: object) -> ProcessResult:
    """Run benchmarks/peers/`script_name` in `PEER_VIRTUALENV`, which `make bench` installs."""
    script_path = PROJECT_ROOT / "benchmarks" / "peers" / script_name
    return measure_process(PEER_VIRTUALENV / "bin" / "python", script_path, *arguments)


def get_peer_label(package_name: str) -> str:
    """Return `package_name` with the version that is installed in `PEER_VIRTUALENV`."""
    site_packages = [str(path) for path in PEER_VIRTUALENV.glob("lib/*/site-packages")]
    return f"{package_name} {next(iter(distributions(name=package_name, path=site_packages))).version}"


def time_call[T](function: Callable[..., T], *args: Any, **kwargs: Any) -> tuple[T, Duration]:
    """Return the result of `function` and its duration."""
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    return function(*args, **kwargs), Duration(time.perf_counter() - start_time, time.process_time() - start_cpu_time)


def read_csv(path: Path) -> list[CsvRow]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> Path:
    row_iterator = iter(rows)
    first_row = next(row_iterator)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(first_row))
        writer.writeheader()
        writer.writerow(first_row)
        writer.writerows(row_iterator)
    return path


def format_number(value: float) -> str:
    return f"{value:.2g}" if value < 10 else f"{value:,.0f}"


def format_mean(values: Iterable[float]) -> str:
    """Format the mean of `values`, and the half-width of its 95% interval."""
    sample = list(values)
    return f"{fmean(sample):.3f} ± {NormalDist().inv_cdf(0.975) * stdev(sample) / len(sample) ** 0.5:.3f}"


def format_limited(value: float, limit: float) -> str:
    """Format `value`, in bold if it exceeds `limit`."""
    return f"**{format_number(value)}**" if value > limit else format_number(value)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table. A float cell gets three decimals; pass a string for any other format."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
