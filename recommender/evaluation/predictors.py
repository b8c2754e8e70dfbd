"""Comparisons of the rating predictors, and of the noise correction methods under the configured predictor."""

from collections.abc import Iterator

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from recommender.engine import metrics
from recommender.engine.predictors.ratings import FloatArray
from recommender.engine.predictors.registry import NOISE_METHODS
from recommender.evaluation import measurement
from recommender.evaluation.split import HoldoutSplit
from recommender.evaluation.tables import ResultRow, ResultTable


def compare_predictors(split: HoldoutSplit) -> Iterator[ResultTable]:
    title = _("Predictors")
    names = measurement.list_trainable_predictors(split)
    data_warning = measurement.describe_insufficient_ratings(split)
    if not names or (data_warning and len(split.test_users) < measurement.MIN_USERS):
        yield ResultTable(title, data_warning or _("There is nothing to predict, as all ratings are the same."))
        return
    rows = [ResultRow({_("Predictor"): name}, _measure_predictor(split, name, settings.NOISE)[1]) for name in names]
    note = _(
        "MAE and RMSE say how far predictions lie from the held-out ratings, so lower is better. The other figures "
        "are for lists ordered by predicted rating alone. BOOKWHEEL_PREDICTOR chooses, and is now “%(name)s”."
    )
    caveat = _("There are too few ratings for MAE and RMSE.") if data_warning else ""
    yield ResultTable(title, f"{note % {'name': settings.PREDICTOR}} {caveat}".strip(), rows)


def compare_noise_methods(split: HoldoutSplit) -> Iterator[ResultTable]:
    title = _("Noise correction")
    if data_warning := measurement.describe_insufficient_ratings(split):
        yield ResultTable(title, data_warning)
        return
    note = _(
        "The gain is how much lower the MAE is than with no correction: where its interval includes 0, the "
        "correction may be doing nothing. BOOKWHEEL_NOISE chooses, and is now “%(name)s”."
    )
    yield ResultTable(title, note % {"name": settings.NOISE}, _build_noise_rows(split, settings.PREDICTOR))
    note = _(
        "A stress test: a tenth of the ratings to learn from are turned upside down, and the held-out ones are not."
    )
    flipped_rows = _build_noise_rows(split.flipped, settings.PREDICTOR)
    yield ResultTable(_("Noise correction, with a tenth flipped"), note, flipped_rows)


def _build_noise_rows(split: HoldoutSplit, predictor_name: str) -> list[ResultRow]:
    results = {method: _measure_predictor(split, predictor_name, method) for method in NOISE_METHODS}
    baseline_errors = results["none"][0]
    rows = []
    for method, (errors, estimates) in results.items():
        gain = metrics.estimate_mae_gain(errors, baseline_errors, split.test_ratings.user_indices, split.seed)
        rows.append(ResultRow({_("Correction"): method}, {_("Gain in MAE"): gain, **estimates}))
    return rows


def _measure_predictor(
    split: HoldoutSplit, predictor_name: str, noise_method: str
) -> tuple[FloatArray, dict[str, metrics.Estimate]]:
    """Return the prediction errors, and every metric for which `split` has at least `MIN_USERS` test users."""
    predictor, queries = split.get_predictor(predictor_name, noise_method)
    errors: FloatArray = np.zeros(0)
    estimates: dict[str, metrics.Estimate] = {}
    if measurement.count_test_raters(split) >= measurement.MIN_USERS:
        errors = measurement.compute_prediction_errors(predictor, queries, split)
        estimates |= measurement.measure_errors(errors, split)
    if len(split.test_users) >= measurement.MIN_USERS:
        estimates |= measurement.measure_rankings(predictor, queries, split)
    return errors, estimates
