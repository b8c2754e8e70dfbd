"""Accuracy of the first discipline for the 2,000 unclassified `tib` records, against their cataloguers' Dewey numbers.

Times are of whole processes on one thread that tokenize, train on the 10,000 classified records and tag the rest.
They exclude the text embeddings, which ranking and search need anyway, so the row for words only is the one that is
like Annif's. Annif's SVC is the fastest of its most accurate backends.
"""

import json
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import (
    DURATION_HEADER,
    CsvRow,
    Options,
    ProcessResult,
    get_peer_label,
    print_table,
    read_csv,
    run_peer_script,
)
from benchmarks.installation import Installation, open_cached_installation

REQUIRED_DATASETS = ("tib",)
CERTAINTY_BIN_EDGES = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 1.01)

type GroundTruth = dict[str, list[str]]
"""The correct discipline slugs, by resource key."""
type Predictions = dict[str, tuple[str, float]]
"""The predicted discipline slug and its certainty, by resource key."""


def run_benchmark(options: Options) -> None:
    directory = options.data_directory / "tib"
    train_path, test_path = directory / "catalogue.csv", directory / "unclassified.csv"
    ground_truth = {row["id"]: row["disciplines"].split() for row in read_csv(directory / "answers.csv")}
    stages, base_path = {"empty library": test_path, "trained": train_path}, None
    results: dict[str, tuple[Predictions, ProcessResult]] = {}
    for stage, path in stages.items():
        snapshot_path, populate = options.cache_directory / f"tib-{path.stem}", partial(_import_and_embed, path=path)
        with open_cached_installation(snapshot_path, populate, base_path=base_path) as installation:
            results[f"Bookwheel, {stage}"] = _run_bookwheel_tagger(installation, ground_truth)
        base_path = snapshot_path
    for stage, paths in {"empty library": [test_path], "trained": [test_path, train_path]}.items():
        with Installation(BOOKWHEEL_TEXT_MODEL="") as installation:
            installation.run_command("import_resources", *paths)
            results[f"Bookwheel, words only, {stage}"] = _run_bookwheel_tagger(installation, ground_truth)
    results[f"{get_peer_label('Annif')} SVC"] = _run_annif(read_csv(train_path), read_csv(test_path), ground_truth)
    rows = (
        [
            label,
            _compute_accuracy(predictions, ground_truth),
            *usage.duration.format_cells(),
            f"{usage.peak_megabytes:.0f}",
        ]
        for label, (predictions, usage) in results.items()
    )
    print_table("Tagging", ["Tagger", "Right", *DURATION_HEADER, "Memory, MB"], rows)
    header = ["Certainty", "Records, empty library", "Right", "Records, trained", "Right"]
    runs = [results[f"Bookwheel, {stage}"][0] for stage in stages]
    rows = (_format_bin_row(low, high, runs, ground_truth) for low, high in pairwise(CERTAINTY_BIN_EDGES))
    print_table("Certainty", header, rows)


def _import_and_embed(installation: Installation, path: Path) -> None:
    installation.run_command("download_text_model")
    installation.run_command("import_resources", path)
    duration = installation.measure_step("embed_catalogue").duration
    print(f"\nEmbedding {path.name} takes {duration.cpu_seconds:.0f} s of processor time.")


def _run_bookwheel_tagger(installation: Installation, ground_truth: GroundTruth) -> tuple[Predictions, ProcessResult]:
    result = installation.measure_step("tag_catalogue")
    return {key: tuple(value) for key, value in json.loads(result.stdout).items() if key in ground_truth}, result


def _write_annif_corpus(path: Path, records: list[CsvRow], ground_truth: GroundTruth) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for record in records:
            subjects = (f"<urn:x:{slug}>" for slug in ground_truth.get(record["id"], []))
            print(" ".join(f"{record['title']}. {record['abstract']}".split()), " ".join(subjects), sep="\t", file=file)
    return path


def _run_annif(
    train_records: list[CsvRow], test_records: list[CsvRow], ground_truth: GroundTruth
) -> tuple[Predictions, ProcessResult]:
    with TemporaryDirectory() as directory:
        train_path = _write_annif_corpus(Path(directory, "train.tsv"), train_records, ground_truth)
        test_path = _write_annif_corpus(Path(directory, "test.tsv"), test_records, {})
        result = run_peer_script("tag.py", "svc", train_path, test_path)
    slugs = [line.removeprefix("first").strip() for line in result.stdout.splitlines() if line.startswith("first")]
    return {record["id"]: (slug, 0) for record, slug in zip(test_records, slugs, strict=True)}, result


def _compute_accuracy(predictions: Predictions, ground_truth: GroundTruth) -> float:
    return sum(slug in ground_truth[key] for key, (slug, _) in predictions.items()) / max(len(predictions), 1)


def _format_bin_row(low: float, high: float, runs: list[Predictions], ground_truth: GroundTruth) -> list[object]:
    """Return the count and accuracy of each run's predictions whose certainty is in [`low`, `high`)."""
    row: list[object] = [f"{low:.0%} to {min(high, 1):.0%}"]
    for predictions in runs:
        binned = {key: prediction for key, prediction in predictions.items() if low <= prediction[1] < high}
        row += [len(binned), _compute_accuracy(binned, ground_truth)]
    return row
