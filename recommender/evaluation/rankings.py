"""Comparison of the registered ranking methods."""

from collections.abc import Iterator

from django.conf import settings
from django.utils.translation import gettext as _

from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.ranking.registry import RANKINGS
from recommender.engine.scoring import build_user_queries
from recommender.evaluation import measurement
from recommender.evaluation.split import HoldoutSplit
from recommender.evaluation.tables import ResultRow, ResultTable


def compare_rankings(split: HoldoutSplit) -> Iterator[ResultTable]:
    title, user_count = _("Rankings"), len(measurement.sample_test_users(split))
    if data_warning := measurement.describe_insufficient_saves(split):
        yield ResultTable(title, data_warning)
        return
    corpus = split.get_corrected_ratings(settings.NOISE).build_corpus()
    queries = build_user_queries(corpus)
    serving_scorer, rows = HybridScorer().fit(corpus), []
    for name, method in RANKINGS.items():
        if method.serving:
            estimates = measurement.measure_served_lists(method.serving, serving_scorer, queries, split)
        else:
            estimates = measurement.measure_rankings(method.create_scorer().fit(corpus), queries, split)
        rows.append(ResultRow({_("Ranking"): name}, estimates))
    note = _(
        "How well the lists of %(readers)s readers find what was held out. Higher is better. "
        "BOOKWHEEL_RANKING chooses between the first two, and is now “%(name)s”. Those two are measured as readers "
        "get them, after reranking. The rest are ordered by score alone, and are there to compare with."
    )
    yield ResultTable(title, note % {"readers": user_count, "name": settings.RANKING}, rows)
