"""The comparative study on the library's own feedback: strategy × predictor × context × kind and size of group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from django.db.models import Q
from django.utils.translation import gettext as _

from library.arrays import find_indices
from library.models.resources import Resource
from recommender.data.id_arrays import fetch_id_array
from recommender.engine import metrics
from recommender.engine.groups.criteria import CriteriaRatings
from recommender.engine.scoring import Array
from recommender.evaluation import measurement
from recommender.evaluation.groups import ablations
from recommender.evaluation.groups.experiment import EVALUATED_STRATEGIES, RANKING_SCORER, GroupExperiment, filter_split
from recommender.evaluation.groups.sampling import Groups, GroupSampler
from recommender.evaluation.split import HoldoutSplit
from recommender.evaluation.tables import ResultRow, ResultTable
from recommender.models.contexts import Context
from recommender.reading_lists.criteria_ratings import load_criteria_ratings

DEFAULT_GROUP_SIZE = 5
GROUP_SIZES = (2, 3, 5, 10, 15)
DEFAULT_LIST_LENGTH = 10
LIST_LENGTHS = (DEFAULT_LIST_LENGTH, 5, 15, 20)


def compare_group_strategies(split: HoldoutSplit) -> Iterator[ResultTable]:
    """Yield the tables of the study, or a single empty table if `split` has too few test users."""
    if reason := measurement.describe_insufficient_saves(split):
        yield ResultTable(_("Strategies for groups"), reason)
        return
    sampler, item_mask = GroupSampler(split, split), np.ones(split.corpus.item_count, dtype=bool)
    experiment = GroupExperiment(split, item_mask, sampler.user_indices, RANKING_SCORER, _load_train_criteria(split))
    yield _compare_list_lengths(experiment, sampler)
    yield _compare_group_sizes(experiment, sampler)
    yield _compare_predictors(_("Strategies and predictors, with no context"), experiment, sampler)
    if split.resource_ids is not None:
        for context in Context.objects.all():
            yield _evaluate_context(context, experiment, split.resource_ids)
    yield ablations.compare_selectors(experiment)
    yield ablations.compare_negotiations(experiment, sampler)


def _load_train_criteria(split: HoldoutSplit) -> CriteriaRatings:
    """Return the criteria ratings in the training set of `split`, identified by its rows and columns."""
    if split.user_ids is None or split.resource_ids is None:
        return load_criteria_ratings(Q(pk=None))
    ratings = load_criteria_ratings(Q())
    rows, columns = find_indices(split.user_ids, ratings.user_ids), find_indices(split.resource_ids, ratings.item_ids)
    is_train = (columns >= 0) & np.isin(rows * split.corpus.item_count + columns, split.train_ratings.flat_indices)
    return CriteriaRatings(rows[is_train], columns[is_train], ratings.overall[is_train], ratings.criteria[is_train])


def _compare_list_lengths(experiment: GroupExperiment, sampler: GroupSampler) -> ResultTable:
    groups_by_kind = sampler.sample_groups_by_kind(DEFAULT_GROUP_SIZE)
    groups = [members for kind_groups in groups_by_kind.values() for members in kind_groups]
    note = _(
        "%(groups)s groups of five, half random and half identified by their likeness, with the library's ranking "
        "underneath. Each figure is taken for each member against what was held out, and then averaged."
    )
    rows = _build_strategy_rows(experiment, groups, {}, LIST_LENGTHS)
    return ResultTable(_("Strategies for groups"), note % {"groups": len(groups)}, rows)


def _compare_group_sizes(experiment: GroupExperiment, sampler: GroupSampler) -> ResultTable:
    conditions = [
        (str(group_size), kind, groups)
        for group_size in GROUP_SIZES
        for kind, groups in sampler.sample_groups_by_kind(group_size).items()
    ]
    if sampler.established_groups:
        conditions.append((_("any"), _("established"), sampler.established_groups))
    rows = [
        row
        for size_label, kind, groups in conditions
        for row in _build_strategy_rows(experiment, groups, {_("Members"): size_label, _("Kind"): kind})
    ]
    note = _("Established groups are the library's own, and are reported once there are five that can be measured.")
    return ResultTable(_("Strategies by kind and size of group"), note, rows)


def _compare_predictors(title: str, experiment: GroupExperiment, sampler: GroupSampler) -> ResultTable:
    predictor_names = measurement.list_trainable_predictors(experiment.split)
    groups_by_kind, rows = sampler.sample_groups_by_kind(DEFAULT_GROUP_SIZE), list[ResultRow]()
    for scorer_name in [RANKING_SCORER, *predictor_names]:
        variant = experiment if scorer_name == experiment.scorer_name else replace(experiment, scorer_name=scorer_name)
        for kind, groups in groups_by_kind.items():
            rows += _build_strategy_rows(variant, groups, {_("Predictor"): scorer_name, _("Kind"): kind})
    warning = "" if predictor_names else _("There are too few ratings or loan counts for predictors.")
    return ResultTable(title, f"{_('Groups of five.')} {warning}".strip(), rows)


def _evaluate_context(context: Context, full_experiment: GroupExperiment, resource_ids: Array) -> ResultTable:
    """Repeat the comparison of predictors on the feedback for the resources of `context` alone."""
    title = _("Strategies and predictors, in the context “%s”") % context
    item_mask = np.isin(resource_ids, fetch_id_array(Resource.objects.filter(context.build_filter())))
    split = filter_split(full_experiment.split, item_mask)
    if reason := measurement.describe_insufficient_saves(split):
        return ResultTable(title, reason)
    sampler = GroupSampler(full_experiment.split, split)
    experiment = replace(full_experiment, split=split, item_mask=item_mask, user_indices=sampler.user_indices)
    table = _compare_predictors(title, experiment, sampler)
    note = _("Everything is learnt from this context's resources alone. Contextual members have liked ten of them.")
    return replace(table, note=f"{table.note} {note}")


def _build_strategy_rows(
    experiment: GroupExperiment, groups: Groups, labels: dict[str, str], lengths: Sequence[int] = (DEFAULT_LIST_LENGTH,)
) -> list[ResultRow]:
    """Return one row per strategy, with the mean over `groups` of each metric at each of `lengths`."""
    lists_by_group = [experiment.generate_lists(members, lengths) for members in groups]
    rows = []
    for strategy in EVALUATED_STRATEGIES:
        row = ResultRow(
            {**labels, _("Strategy"): strategy},
            {
                name: metrics.estimate_mean(values, experiment.split.seed)
                for k in lengths
                for name, values in _measure_lists(
                    experiment, groups, [lists[strategy, k] for lists in lists_by_group], k
                ).items()
            },
        )
        rows.append(row)
    return rows


def _measure_lists(experiment: GroupExperiment, groups: Groups, lists: list[Array], k: int) -> dict[str, list[float]]:
    """Return, for each metric at `k`, its mean over the members of each of `groups`."""
    metrics_by_name = {
        "nDCG": metrics.compute_ndcg,
        _("Members with a hit"): lambda *arguments: metrics.compute_precision(*arguments) > 0,
        _("Precision"): metrics.compute_precision,
        _("Recall"): metrics.compute_recall,
    }
    return {
        f"{name}@{k}": [
            experiment.panel.measure_list(metric, members, ranked_items, k).mean()
            for members, ranked_items in zip(groups, lists, strict=True)
        ]
        for name, metric in metrics_by_name.items()
    }
