"""The CiteULike catalogue and saves, which several topics use."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import CsvRow, Options, read_csv, write_csv
from benchmarks.installation import Installation, open_catalogue


@contextmanager
def open_library(options: Options, saves: Iterable[CsvRow], *, in_process: bool = False) -> Iterator[Installation]:
    """Yield an untrained installation with `saves`. The catalogue's order follows time, so it is shuffled."""
    articles = read_rows(options, "resources")
    random.Random(0).shuffle(articles)
    with TemporaryDirectory() as directory:
        catalogue_path = write_csv(Path(directory, "resources.csv"), articles)
        with open_catalogue(options, "citeulike", catalogue_path, in_process=in_process) as installation:
            installation.run_command("import_feedback", write_csv(Path(directory, "saves.csv"), saves))
            yield installation


def read_rows(options: Options, *table_names: str) -> list[CsvRow]:
    return [row for name in table_names for row in read_csv(options.data_directory / "citeulike" / f"{name}.csv")]
