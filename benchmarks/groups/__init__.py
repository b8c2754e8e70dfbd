"""Reading lists: the strategies on real groups and on saves, and the Kendall search compared with BioConsert."""

from benchmarks.common import Options
from benchmarks.groups import kendall_search, saves, students

REQUIRED_DATASETS = ("itm", "citeulike")


def run_benchmark(options: Options) -> None:
    students.run_benchmark(options.data_directory / "itm")
    kendall_search.run_benchmark()
    saves.run_benchmark(options)
