"""ITM-Rec: students rated project topics individually, overall and on three criteria, and then in their groups."""

from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.common import CsvRow, format_mean, print_table, read_csv
from recommender.engine import metrics
from recommender.engine.groups.aggregation import STRATEGIES
from recommender.engine.groups.attributes import compute_rating_attributes
from recommender.engine.groups.config import NEGOTIATION_CONFIG
from recommender.engine.groups.criteria import CriteriaRatings
from recommender.engine.groups.member_scores import MemberScores
from recommender.engine.groups.negotiation import Consensus, rank_by_negotiation
from recommender.engine.groups.selector import cross_validate
from recommender.engine.predictors.ratings import MAX_RATING, MIN_RATING, Ratings
from recommender.engine.predictors.registry import DEFAULT_METHOD, CorrectedRatings
from recommender.engine.scoring import MIN_POSITIVE_RATING, Array, Corpus, build_user_queries, merge_queries

RATING_COLUMNS = ("Rating", "App", "Data", "Ease")
SELECTOR_STRATEGIES = ["fair", "average", "most-pleasure", "multiplicative", "least-misery"]


class StudentModel:
    """Scores a topic by the student's rating, or else by the default predictor. The data set's ids are the indices."""

    def __init__(self, directory: Path) -> None:
        pairs, values = _average_duplicate_ratings(read_csv(directory / "ratings.csv"), "UserID")
        student_ids, topic_ids = pairs.T
        self.criteria_ratings = CriteriaRatings(student_ids, topic_ids, values[:, 0], values[:, 1:])
        ratings = Ratings.from_coordinates(student_ids, topic_ids, values[:, 0])
        saves = ratings[ratings.values >= MIN_POSITIVE_RATING].to_matrix().sign()
        training_data = CorrectedRatings(Corpus(saves), ratings, "none")
        self.predictor = training_data.fit_predictor(DEFAULT_METHOD)
        self.queries = build_user_queries(training_data.build_corpus())
        self.ratings = ratings.to_matrix().toarray()
        self.topic_ids = np.flatnonzero(self.ratings.any(axis=0))

    def score_members(self, member_ids: Array) -> MemberScores:
        predictions = self.predictor.score([self.queries[member_id] for member_id in member_ids])
        ratings = np.where(self.ratings[member_ids] > 0, self.ratings[member_ids], predictions)[:, self.topic_ids]
        return MemberScores.from_probabilities((ratings - MIN_RATING) / (MAX_RATING - MIN_RATING))

    def run_negotiation(
        self, member_ids: Array, offer_count: int = NEGOTIATION_CONFIG.min_offer_count, **options: bool
    ) -> Consensus:
        scores, ids, rng = self.score_members(member_ids), (member_ids, self.topic_ids), np.random.default_rng(0)
        return rank_by_negotiation(scores, offer_count, self.criteria_ratings, ids, rng, **options)

    def rank_topics(self, member_ids: Array) -> dict[str, Array]:
        """Return all topic ids in the order of each aggregation strategy and of each baseline."""
        scores, topic_count = self.score_members(member_ids), len(self.topic_ids)
        orders = {name: strategy(scores, topic_count) for name, strategy in STRATEGIES.items()}
        orders["negotiated"] = self.run_negotiation(member_ids, topic_count).order
        merged_query = merge_queries([self.queries[member_id] for member_id in member_ids])
        orders["pseudo-member"] = np.argsort(-self.predictor.predict(merged_query, self.topic_ids))
        orders["(most often liked)"] = np.argsort(-(self.ratings[:, self.topic_ids] >= MIN_POSITIVE_RATING).sum(axis=0))
        orders["(random order)"] = np.random.default_rng(member_ids).permutation(topic_count)
        return {name: self.topic_ids[order] for name, order in orders.items()}


def run_benchmark(directory: Path) -> None:
    model = StudentModel(directory)
    groups = _load_groups(directory, model)
    metric_rows = defaultdict(list)
    for member_ids, group_ratings in groups:
        for name, ranking in model.rank_topics(member_ids).items():
            metric_rows[name].append(_compute_metrics(ranking, group_ratings))
    metrics_by_strategy = {name: np.array(values) for name, values in metric_rows.items()}
    attributes = np.array([compute_rating_attributes(model.ratings[member_ids]) for member_ids, _ in groups])
    rows = [
        [name, *(format_mean(column[~np.isnan(column)]) for column in values.T)]
        for name, values in metrics_by_strategy.items()
    ]
    class_sets = {"average or least misery": ["average", "least-misery"], "five classes": SELECTOR_STRATEGIES}
    for label, strategy_names in class_sets.items():
        ndcgs = np.column_stack([metrics_by_strategy[name][:, 0] for name in strategy_names])
        rows.append([f"fuzzy tree, {label}", format_mean(cross_validate(attributes, ndcgs)), "", ""])
    title = f"ITM-Rec: {len(groups)} real groups, against the ratings that each gave together (95% intervals)"
    print_table(title, ["Strategy", "nDCG@10", "Recall@10", "Rated pairs in the right order"], rows)
    _report_negotiations(model, [member_ids for member_ids, _ in groups])


def _report_negotiations(model: StudentModel, groups: list[Array]) -> None:
    rows = []
    for fit_weights, mediated in product((False, True), repeat=2):
        values = []
        for member_ids in groups:
            consensus = model.run_negotiation(member_ids, fit_weights=fit_weights, mediated=mediated)
            outcomes = consensus.outcomes
            values.append(
                (outcomes.payoffs.mean(), outcomes.success_rate, outcomes.round_counts.mean(), consensus.satisfaction)
            )
        labels = "learnt" if fit_weights else "equal", "mediated" if mediated else "alternating"
        rows.append([*labels, *np.mean(values, axis=0)])
    header = ["Weights", "Offers", "Joint payoff", "Success rate", "Rounds", "Satisfaction"]
    print_table("ITM-Rec: negotiation", header, rows)


def _average_duplicate_ratings(rows: list[CsvRow], rater_column: str) -> tuple[Array, Array]:
    """Return the distinct (rater, topic) pairs and their mean `RATING_COLUMNS`, skipping rows with a blank cell."""
    values_by_pair = defaultdict(list)
    for row in rows:
        if all(row[column] for column in (rater_column, "Item", *RATING_COLUMNS)):
            pair = int(row[rater_column]), int(row["Item"])
            values_by_pair[pair].append([float(row[column]) for column in RATING_COLUMNS])
    return np.array(list(values_by_pair)), np.array([np.mean(values, axis=0) for values in values_by_pair.values()])


def _load_groups(directory: Path, model: StudentModel) -> list[tuple[Array, dict[int, float]]]:
    """Return the member ids and joint ratings of each group with two individual raters and a joint rating of 4 or 5."""
    members_by_group, ratings_by_group = defaultdict(set), defaultdict[int, dict[int, float]](dict)
    for row in read_csv(directory / "group.csv"):
        if row["UserID"] and int(row["UserID"]) in model.criteria_ratings.user_ids:
            members_by_group[int(row["GroupID"])].add(int(row["UserID"]))
    pairs, values = _average_duplicate_ratings(read_csv(directory / "group_ratings.csv"), "GroupID")
    for (group_id, topic_id), rating in zip(pairs, values[:, 0], strict=True):
        ratings_by_group[group_id][topic_id] = rating
    return [
        (np.array(sorted(member_ids)), ratings_by_group[group_id])
        for group_id, member_ids in members_by_group.items()
        if len(member_ids) > 1 and max(ratings_by_group[group_id].values(), default=0) >= MIN_POSITIVE_RATING
    ]


def _compute_metrics(ranking: Array, group_ratings: dict[int, float]) -> tuple[float, float, float]:
    """Return nDCG@10, recall@10 and the share of concordant pairs, which is NaN if all `group_ratings` are equal."""
    relevant_ids = {topic_id for topic_id, rating in group_ratings.items() if rating >= MIN_POSITIVE_RATING}
    ranked_ratings = np.array([group_ratings[topic_id] for topic_id in ranking if topic_id in group_ratings])
    differences = (ranked_ratings[:, None] - ranked_ratings)[np.triu_indices(len(ranked_ratings), 1)]
    concordance = (differences[differences != 0] > 0).mean() if differences.any() else np.nan
    return (
        metrics.compute_ndcg(ranking, relevant_ids, 10),
        metrics.compute_recall(ranking, relevant_ids, 10),
        concordance,
    )
