"""The tables of `bookwheel evaluate --only groups` on CiteULike's saves."""

from itertools import groupby
from operator import itemgetter

from benchmarks import citeulike
from benchmarks.common import Options, print_table


def run_benchmark(options: Options) -> None:
    with citeulike.open_library(options, citeulike.read_rows(options, "train")) as installation:
        estimates = installation.run_command("evaluate", "--only", "groups").csv_rows
    for title, table_estimates in groupby(estimates, itemgetter("table")):
        cells: dict[str, dict[str, str]] = {}
        for estimate in table_estimates:
            value, low, high = (float(estimate[name]) for name in ("value", "low", "high"))
            cells.setdefault(estimate["method"], {})[estimate["measure"]] = f"{value:.3f} ± {(high - low) / 2:.3f}"
        measures = list(dict.fromkeys(measure for row in cells.values() for measure in row))
        rows = ([method, *(row.get(measure, "") for measure in measures)] for method, row in cells.items())
        print_table(f"CiteULike: {title}", ["Method", *measures], rows)
