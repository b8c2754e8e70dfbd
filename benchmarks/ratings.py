"""Rating predictors compared with Surprise and myFM, and noise correction.

The default predictor uses the books' title terms, authors and years here, but no text embeddings. Times are
on one thread, to fit and to predict the held-out ratings.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from benchmarks.common import (
    DURATION_HEADER,
    Duration,
    Options,
    get_peer_label,
    print_table,
    read_csv,
    run_peer_script,
    time_call,
    write_csv,
)
from recommender.data.terms import build_author_matrix, build_term_matrices
from recommender.engine.predictors.ratings import FloatArray, Ratings
from recommender.engine.predictors.registry import DEFAULT_METHOD, NOISE_METHODS, PREDICTORS
from recommender.engine.scoring import Corpus
from recommender.evaluation.group_noise import compare_group_noise_correction
from recommender.evaluation.measurement import compute_prediction_errors, measure_errors
from recommender.evaluation.split import HoldoutSplit

REQUIRED_DATASETS = ("goodbooks",)
PEER_METHODS = {
    "myfm": ("myFM", "rank 10"),
    "svd-tuned": ("scikit-surprise", "SVD, tuned"),
    "svd": ("scikit-surprise", "SVD, defaults"),
}
"""The package and the description of each method of benchmarks/peers/rate.py."""


def run_benchmark(options: Options) -> None:
    split = load_split(options.data_directory / "goodbooks")
    report_predictors(split)
    report_noise_recovery(split)
    report_group_noise(split, "The paper's experiment")
    report_group_noise(split.flipped, "The paper's experiment, with a tenth flipped")


def load_split(directory: Path) -> HoldoutSplit:
    books = read_csv(directory / "resources.csv")
    train_rows, test_rows = read_csv(directory / "train.csv"), read_csv(directory / "test.csv")
    resource_indices = {book["id"]: index for index, book in enumerate(books)}
    usernames = sorted({row["user"] for row in train_rows + test_rows})
    user_indices = {username: index for index, username in enumerate(usernames)}
    train_ratings, test_ratings = (
        Ratings.from_coordinates(
            [user_indices[row["user"]] for row in rows],
            [resource_indices[row["resource"]] for row in rows],
            [float(row["rating"]) for row in rows],
            shape=(len(user_indices), len(resource_indices)),
        )
        for rows in (train_rows, test_rows)
    )
    empty_matrix = sparse.csr_array(train_ratings.shape, dtype=np.float32)
    corpus = Corpus(
        saves=empty_matrix,
        ratings=train_ratings.to_matrix(),
        term_counts=build_term_matrices((book["title"], "", "en") for book in books).term_counts,
        authors=build_author_matrix(book["authors"] for book in books),
        years=np.array([int(book["year"] or 0) for book in books]),
    )
    return HoldoutSplit(corpus, train_ratings, Ratings.from_matrix(empty_matrix), empty_matrix, test_ratings)


def report_predictors(split: HoldoutSplit) -> None:
    variants = split, split.flipped
    results = {DEFAULT_METHOD: [evaluate_predictor(variant, DEFAULT_METHOD, DEFAULT_METHOD) for variant in variants]}
    for method, (package_name, description) in PEER_METHODS.items():
        label = f"{get_peer_label(package_name)} {description}"
        results[label] = [evaluate_peer(variant, method) for variant in variants]
    for name in list(PREDICTORS)[1:]:
        results[name] = [evaluate_predictor(variant, "none", name) for variant in variants]
    rows = []
    for label, ((clean_errors, duration), (flipped_errors, _)) in results.items():
        estimates, flipped_mae = measure_errors(clean_errors, split), measure_errors(flipped_errors, split)["MAE"]
        rows.append(
            [label, estimates["RMSE"].value, estimates["MAE"].value, flipped_mae.value, *duration.format_cells()]
        )
    print_table("Predictors", ["Predictor", "RMSE", "MAE", "MAE, a tenth flipped", *DURATION_HEADER], rows)


def evaluate_predictor(split: HoldoutSplit, noise_method: str, predictor_name: str) -> tuple[FloatArray, Duration]:
    """Return the errors on `split.test_ratings`, and the duration of fitting and predicting."""
    return time_call(lambda: compute_prediction_errors(*split.get_predictor(predictor_name, noise_method), split))


def evaluate_peer(split: HoldoutSplit, method: str) -> tuple[FloatArray, Duration]:
    """Return the errors on `split.test_ratings`, and the duration of fitting and predicting."""
    with TemporaryDirectory() as directory:
        paths = []
        for filename, ratings in ("train.csv", split.train_ratings), ("test.csv", split.test_ratings):
            rows = [{"user": user, "resource": resource, "rating": round(value)} for user, resource, value in ratings]
            paths.append(write_csv(Path(directory) / filename, rows))
        wall_seconds, cpu_seconds, *predictions = map(float, run_peer_script("rate.py", method, *paths).stdout.split())
    return np.array(predictions) - split.test_ratings.values, Duration(wall_seconds, cpu_seconds)


def report_noise_recovery(split: HoldoutSplit) -> None:
    """Print the share of the damage that each method recovers. The damage is the uncorrected MAE that flipping adds."""
    rows = []
    for name in DEFAULT_METHOD, "svd":
        maes = {
            method: [np.abs(evaluate_predictor(variant, method, name)[0]).mean() for variant in (split, split.flipped)]
            for method in NOISE_METHODS
        }
        baseline_clean_mae, baseline_flipped_mae = maes["none"]
        for method, (clean_mae, flipped_mae) in maes.items():
            corrected_share = np.mean(split.get_corrected_ratings(method).correction.degrees > 0)
            recovery = (baseline_flipped_mae - flipped_mae) / (baseline_flipped_mae - baseline_clean_mae)
            cells = f"{clean_mae:.4f}", f"{corrected_share:.1%}", f"{flipped_mae:.4f}", f"{recovery:.0%}"
            rows.append([name, method, *cells])
    header = ["Predictor", "Correction", "MAE", "Ratings corrected", "MAE, a tenth flipped", "Damage recovered"]
    print_table("Noise correction", header, rows)


def report_group_noise(split: HoldoutSplit, title: str) -> None:
    for table in compare_group_noise_correction(split, group_count=100):
        rows = []
        for row in table.rows:
            gain, *other_estimates = row.measures.values()
            interval = "{:z.4f} ({:z.4f} to {:z.4f})".format(*gain)
            rows.append([*row.labels.values(), interval, *(value for value, _, _ in other_estimates)])
        print_table(title, [*table.rows[0].labels, *table.rows[0].measures], rows)
