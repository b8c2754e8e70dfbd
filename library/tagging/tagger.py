"""The discipline classifier: predicts a record's disciplines from its tokens and its text vector. It uses no Django."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from library.arrays import Matrix
from library.disciplines import SLUG_INDEX, SLUGS
from library.tagging.features import extract_features
from library.tagging.ridge import RidgeModel
from library.tagging.seeds import ENCODED_TOPICS, SEED_TOPICS
from library.tokens.table import RecordText, TokenTable, tokenize_records

LEVEL_WEIGHTS = np.array([0, 0.05, 0.1, 0.4, 1], dtype=np.float32)
"""The training target for a discipline at each S5 level."""

TOPIC_TARGETS, ENCODED_TOPIC_TARGETS = (
    np.eye(len(SLUGS), dtype=np.float32)[[SLUG_INDEX[topic.slug] for topic in topics]]
    for topics in (SEED_TOPICS, ENCODED_TOPICS)
)

MAX_SUGGESTIONS = 3
PRIMARY_THRESHOLDS = {4: 0.5, 3: 0.25, 2: 0.0}
"""The minimum probability for each level of the most probable discipline."""
SECONDARY_THRESHOLDS = {2: 0.2, 1: 0.1, 0: 0.0}
"""The minimum probability for each level of the other disciplines."""


@dataclass(frozen=True)
class TaggerConfig:
    similarity_scale: float = 15
    """Inverse temperature of the cosine similarities between text vectors."""
    neighbour_count: int = 30
    unit_vote_similarity: float = 0.4
    """The cosine similarity at which a neighbour's vote has weight 1."""
    score_smoothing: float = 0.05
    """Added to the seed topics' ridge scores before their logarithm is taken."""
    prior_vector_weight: float = 1.1
    prior_token_only_weight: float = 2.9
    """Weight of the token logits in the prior of a record that has no text vector."""
    example_score_weight: float = 2
    min_prior_weight: float = 0.1
    half_coverage_example_count: float = 10
    """With this many examples of a discipline, the examples get half of their maximum weight."""
    base_exponent: float = 0.9
    """The probabilities are sharpened with this exponent plus the coverage."""


TAGGER_CONFIG = TaggerConfig()


@dataclass(frozen=True)
class Tagger:
    """Mixes a prior from the seed topics with predictions from the library's labelled examples.

    A record without a text vector has a zero row. Without the text model, the vectors have no columns.
    """

    topic_model: RidgeModel
    topic_vectors: Matrix
    example_model: RidgeModel
    example_vectors: Matrix
    example_targets: Matrix
    example_counts: Matrix

    @classmethod
    def fit(cls, topic_vectors: Matrix, tokens: TokenTable, vectors: Matrix, levels: NDArray[Any]) -> Tagger:
        """Train on the seed topics and on examples, whose `levels` come from class numbers or librarians."""
        targets = LEVEL_WEIGHTS[levels]
        targets /= targets.sum(axis=1, keepdims=True).clip(1)
        has_vector = vectors.any(axis=1)
        topic_tokens = tokenize_records(RecordText(topic.text, language=topic.language) for topic in SEED_TOPICS)
        return cls(
            topic_model=RidgeModel.fit(extract_features(topic_tokens), TOPIC_TARGETS, TOPIC_TARGETS[:, :0]),
            topic_vectors=topic_vectors,
            example_model=RidgeModel.fit(extract_features(tokens), targets, vectors),
            example_vectors=vectors[has_vector],
            example_targets=targets[has_vector],
            example_counts=targets.sum(axis=0),
        )

    @property
    def vector_dimension(self) -> int:
        return self.topic_vectors.shape[1]

    def predict_probabilities(self, tokens: TokenTable, vectors: Matrix) -> Matrix:
        """Return, for each record, the probability that each discipline is its leading one.

        The row is zero for a record with no text vector and no token in the vocabulary.
        """
        config = TAGGER_CONFIG
        features, has_vector = extract_features(tokens), np.asarray(vectors.any(axis=1, keepdims=True))
        topic_scores = self.topic_model.predict(features, vectors[:, :0])
        example_scores = self.example_model.predict(features, vectors)
        prior = self._compute_prior(topic_scores, vectors, has_vector)
        scores = config.example_score_weight * example_scores.clip(0) + self._sum_neighbour_votes(vectors) * has_vector
        scores += prior * (config.min_prior_weight + (1 - scores.sum(axis=1, keepdims=True)).clip(0))
        # The examples are weighted by their coverage of the disciplines that the prior favours. Otherwise a catalogue
        # in which only the law books have class numbers would have everything else tagged as law.
        coverage = prior @ (self.example_counts / (self.example_counts + config.half_coverage_example_count))[:, None]
        mixture = coverage * _normalize_l1(scores) + (1 - coverage) * prior
        has_evidence = has_vector | topic_scores.any(axis=1, keepdims=True) | example_scores.any(axis=1, keepdims=True)
        return _normalize_l1(mixture ** (config.base_exponent + coverage)) * has_evidence

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the fields as named arrays. A RidgeModel field becomes one array for each of its own fields."""
        arrays: dict[str, NDArray[Any]] = {}
        for name, value in vars(self).items():
            if isinstance(value, RidgeModel):
                arrays |= {f"{name}.{ridge_field}": array for ridge_field, array in value._asdict().items()}
            else:
                arrays[name] = value
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Tagger:
        def read_field(name: str) -> Any:
            if name in arrays:
                return arrays[name]
            return RidgeModel(*(arrays[f"{name}.{ridge_field}"] for ridge_field in RidgeModel._fields))

        return cls(*map(read_field, cls.__dataclass_fields__))

    def _compute_prior(self, topic_scores: Matrix, vectors: Matrix, has_vector: NDArray[Any]) -> Matrix:
        """Return each record's discipline probabilities from the seed topics alone."""
        config = TAGGER_CONFIG
        topic_probabilities = softmax(config.similarity_scale * vectors @ self.topic_vectors.T, axis=1)
        vector_probabilities = topic_probabilities @ ENCODED_TOPIC_TARGETS
        token_logits = np.log(topic_scores.clip(0) + config.score_smoothing)
        combined_logits = config.prior_vector_weight * np.log(vector_probabilities) + token_logits
        return softmax(np.where(has_vector, combined_logits, config.prior_token_only_weight * token_logits), axis=1)

    def _sum_neighbour_votes(self, vectors: Matrix) -> Matrix:
        """Return the similarity-weighted targets of the nearest examples, shrunk to 0 if all of them are distant."""
        config = TAGGER_CONFIG
        neighbour_count = min(config.neighbour_count, len(self.example_vectors))
        if not neighbour_count:
            return np.zeros((len(vectors), len(SLUGS)), dtype=np.float32)
        similarities = vectors @ self.example_vectors.T
        neighbours = np.argpartition(similarities, -neighbour_count, axis=1)[:, -neighbour_count:]
        neighbour_similarities = np.take_along_axis(similarities, neighbours, axis=1)
        votes = np.exp(config.similarity_scale * (neighbour_similarities - config.unit_vote_similarity))
        return np.einsum("rn,rnd->rd", votes, self.example_targets[neighbours]) / (1 + votes.sum(axis=1, keepdims=True))


def select_levels(probabilities: Matrix) -> dict[str, int]:
    """Return S5 levels by slug for at most MAX_SUGGESTIONS disciplines, most probable first."""
    primary_index, *secondary_indices = np.argsort(-probabilities, kind="stable")[:MAX_SUGGESTIONS]
    if not probabilities[primary_index]:
        return {}
    levels = {SLUGS[primary_index]: _select_level(probabilities[primary_index], PRIMARY_THRESHOLDS)}
    for index in secondary_indices:
        if level := _select_level(probabilities[index], SECONDARY_THRESHOLDS):
            levels[SLUGS[index]] = level
    return levels


def _select_level(probability: float, thresholds: Mapping[int, float]) -> int:
    """Return the highest level whose threshold `probability` reaches, or else the lowest level."""
    return max((level for level, threshold in thresholds.items() if probability >= threshold), default=min(thresholds))


def _normalize_l1(weights: Matrix) -> Matrix:
    return weights / weights.sum(axis=1, keepdims=True)
