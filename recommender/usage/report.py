"""The publishable usage figures: the only form in which the totals are displayed or exported."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from dateutil.rrule import MONTHLY, rrule

from library.disciplines import SLUGS
from library.formats.tables import write_table
from recommender.dashboard.config import MIN_READER_COUNT
from recommender.models.usage import ALL, Metric, Surface, UsageTotal
from recommender.usage.events import get_current_month

ROUNDING_STEP = MIN_READER_COUNT
DISCIPLINES = (*SLUGS, "")
EVENT_METRICS = tuple(metric for metric in Metric if metric != Metric.ACTIVE_READERS)

type Figures = dict[str, int]
"""A multiple of `ROUNDING_STEP` for each `Metric`, in its order. Zero stands for any suppressed count."""
type ExactCounts = Mapping[tuple[str, str, str], int]
"""By (metric, surface, discipline)."""


@dataclass(frozen=True)
class MonthlyUsage:
    month: date
    totals: Figures
    by_surface: dict[str, Figures]
    by_discipline: dict[str, Figures]


def load_monthly_usage(*, include_current: bool = False) -> list[MonthlyUsage]:
    """Return the figures of every finished month since the first with any count. They never change.

    The moment at which a figure of the current month steps up dates one user's action, so `include_current` is only
    for an operator, who can read the database anyway.
    """
    counts_by_month: dict[date, dict[tuple[str, str, str], int]] = defaultdict(dict)
    for month, metric, surface, discipline, count in UsageTotal.objects.values_list(
        "month", "metric", "surface", "discipline", "count"
    ):
        counts_by_month[month][metric, surface, discipline] = count
    current_month = get_current_month()
    known_months = [current_month, *counts_by_month]
    months = (start.date() for start in rrule(MONTHLY, dtstart=min(known_months), until=max(known_months)))
    return [
        anonymize_counts(month, counts_by_month[month]) for month in months if include_current or month < current_month
    ]


def anonymize_counts(month: date, counts: ExactCounts) -> MonthlyUsage:
    """Return the figures for `counts`, each rounded down to a multiple of `ROUNDING_STEP`.

    No exact count is published, and an event total is the sum of the rounded surfaces, so subtraction recovers no
    suppressed count. One reader can cause any number of events, so a discipline with fewer than `MIN_READER_COUNT`
    readers includes only the widget's.
    """
    surface_counts, discipline_counts = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for (metric, surface, discipline), count in counts.items():
        if metric == Metric.ACTIVE_READERS:
            surface_counts[metric, surface] += count if discipline == ALL else 0
            discipline_counts[metric, discipline] += count if surface == ALL else 0
            continue
        surface_counts[metric, surface] += count
        is_anonymous = surface == Surface.WIDGET and metric in (Metric.SHOWN, Metric.OPENED)
        if is_anonymous or counts.get((Metric.ACTIVE_READERS, ALL, discipline), 0) >= MIN_READER_COUNT:
            discipline_counts[metric, discipline] += count
    by_surface = {surface: _round_figures(surface_counts, surface) for surface in Surface.values}
    event_totals = {metric.value: sum(figures[metric] for figures in by_surface.values()) for metric in EVENT_METRICS}
    return MonthlyUsage(
        month,
        totals=_round_figures(surface_counts, ALL) | event_totals,
        by_surface=by_surface,
        by_discipline={slug: _round_figures(discipline_counts, slug) for slug in DISCIPLINES},
    )


def write_usage_table(file: Any, months: Iterable[MonthlyUsage], *, by_discipline: bool) -> None:
    """Write CSV with one row per month, or per month and discipline. A suppressed figure is an empty cell."""
    if by_discipline:
        header = ["month", "discipline", *Metric.values]
    else:
        surface_columns = (f"{surface}_{metric}" for surface in Surface.values for metric in Metric.values)
        header = ["month", *Metric.values, *surface_columns]
    write_table(file, header, _iterate_rows(months, by_discipline))


def _iterate_rows(months: Iterable[MonthlyUsage], by_discipline: bool) -> Iterator[list[object]]:
    for usage in months:
        month = f"{usage.month:%Y-%m}"
        if by_discipline:
            for slug, figures in usage.by_discipline.items():
                yield [month, slug or "none", *_list_cells(figures)]
        else:
            yield [month, *_list_cells(usage.totals, *usage.by_surface.values())]


def _list_cells(*figure_groups: Figures) -> list[int | str]:
    return [figure or "" for figures in figure_groups for figure in figures.values()]


def _round_figures(counts: Counter[tuple[str, str]], key: str) -> Figures:
    return {metric: counts[metric, key] // ROUNDING_STEP * ROUNDING_STEP for metric in Metric.values}
