"""Ablation studies of automatic strategy selection and of negotiation."""

from itertools import product

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from recommender.engine import metrics
from recommender.engine.groups.attributes import ATTRIBUTES
from recommender.engine.groups.formation import sample_mixed_groups
from recommender.engine.groups.selector import ALL_ATTRIBUTES, cross_validate
from recommender.engine.scoring import Array
from recommender.evaluation.groups.experiment import GroupExperiment
from recommender.evaluation.groups.sampling import GroupSampler
from recommender.evaluation.tables import ResultRow, ResultTable
from recommender.reading_lists.config import SELECTOR_TRAINING_CONFIG

SELECTION_GROUP_COUNT = 600
PAPER_STRATEGIES = ["average", "least-misery"]
NEGOTIATION_GROUP_SIZES = (2, 4, 6, 8, 10)
NEGOTIATION_GROUP_COUNT = 20


def compare_selectors(experiment: GroupExperiment) -> ResultTable:
    """Compare fixed strategies, the tree, and the tree less each attribute (Yera, Alzahrani and Martínez 2022, §5)."""
    seed, panel = experiment.split.seed, experiment.panel
    groups = sample_mixed_groups(
        panel.saves, SELECTOR_TRAINING_CONFIG.group_sizes, SELECTION_GROUP_COUNT, np.random.default_rng(seed)
    )
    strategy_sets = {_("the paper's two"): PAPER_STRATEGIES, _("the library's"): settings.GROUP_STRATEGIES}
    rows = []
    for set_label, strategy_names in strategy_sets.items():
        attribute_values, strategy_scores = panel.evaluate_strategies(groups, strategy_names)
        baseline_scores = strategy_scores[:, strategy_scores.mean(axis=0).argmax()]
        for selector_label, scores in _score_selectors(attribute_values, strategy_scores, strategy_names).items():
            samples = {_("Gain"): scores - baseline_scores, _("Merit"): scores}
            measures = {name: metrics.estimate_mean(values, seed) for name, values in samples.items()}
            rows.append(ResultRow({_("Classes"): set_label, _("Choice"): selector_label}, measures))
    note = _(
        "%(groups)s groups, each served by a tree grown without it. Merit is the members' nDCG@10, plus 0.3 for a "
        "member with a hit. The gain is over the best fixed strategy."
    )
    title = _("Automatic choice, with and without each attribute")
    return ResultTable(title, note % {"groups": SELECTION_GROUP_COUNT}, rows)


def _score_selectors(attribute_values: Array, strategy_scores: Array, strategy_names: list[str]) -> dict[str, Array]:
    """Return each group's score under each variant of the selector, keyed by the variant's label."""
    scores = {_("always %s") % name: column for name, column in zip(strategy_names, strategy_scores.T, strict=True)}
    scores[_("tree, all attributes")] = cross_validate(attribute_values, strategy_scores)
    for excluded_attribute, name in enumerate(ATTRIBUTES):
        attributes = [attribute for attribute in ALL_ATTRIBUTES if attribute != excluded_attribute]
        scores[_("tree, without %s") % name] = cross_validate(attribute_values, strategy_scores, attributes)
    return scores


def compare_negotiations(experiment: GroupExperiment, sampler: GroupSampler) -> ResultTable:
    """Compare mediated with alternating offers, and equal with fitted weights (Meena and Minz 2018, section 4)."""
    offer_labels = {True: _("mediated"), False: _("alternating")}
    weight_labels = {False: _("equal"), True: _("learnt")}
    rows = []
    for group_size in NEGOTIATION_GROUP_SIZES:
        groups = sampler.sample_random_groups(sampler.test_users, group_size)[:NEGOTIATION_GROUP_COUNT]
        for fit_weights, mediated in product(weight_labels, offer_labels):
            results = [
                experiment.run_negotiation(members, fit_weights=fit_weights, mediated=mediated) for members in groups
            ]
            samples = {
                _("Joint payoff"): [result.outcomes.payoffs.mean() for result in results],
                _("Success rate"): [result.outcomes.success_rate for result in results],
                _("Rounds"): [result.outcomes.round_counts.mean() for result in results],
                _("Group satisfaction"): [result.satisfaction for result in results],
            }
            labels = {
                _("Members"): str(group_size),
                _("Weights"): weight_labels[fit_weights],
                _("Offers"): offer_labels[mediated],
            }
            measures = {name: metrics.estimate_mean(values, experiment.split.seed) for name, values in samples.items()}
            rows.append(ResultRow(labels, measures))
    note = _(
        "Random groups. Payoff, from 0 to 2, and rounds are for one pair of agents. Weights are learnt from the "
        "%(count)s ratings that came with criteria, and are equal for whoever gave none."
    )
    return ResultTable(_("Negotiation"), note % {"count": len(experiment.criteria_ratings.overall)}, rows)
