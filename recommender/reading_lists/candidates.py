"""Selection of the resources that are eligible for a list."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from library.models.resources import Resource
from recommender.data.id_arrays import fetch_id_array
from recommender.engine.arrays import select_top_k
from recommender.engine.ranking.evidence import compute_text_levels, interpolate_levels
from recommender.engine.scoring import Array
from recommender.models.reading_lists import ReadingList
from recommender.ranking.model import FALLBACK_ITEM_COUNT, ServingModel, load_trained_model
from recommender.reading_lists.config import CANDIDATE_CONFIG
from recommender.reading_lists.reserve import get_excluded_entries
from recommender.reading_lists.topics import match_topic


@dataclass(frozen=True)
class Subject:
    """What the entries must be about: `topic` or, if that is empty, the subjects of any seed resources."""

    topic: str = ""
    seed_resource_ids: Collection[int] = ()
    """With a topic, they only favour the candidates that resemble them."""


@dataclass(frozen=True)
class Candidates:
    """The arrays have one element per item of the ranking model."""

    mask: Array
    topic_weights: Array
    """A score multiplier of at most 1, from the item's match with the subject."""
    subject_levels: Array
    """The highest relevance on S9 that the item's match with the subject justifies. Infinite without a subject."""
    remaining_counts: Mapping[str, int]
    """The number of items that remain after each filter, by its name, in the order of application."""

    def get_shortfall(self, length: int) -> str:
        """Return the name of the first filter that left no item, or else fewer than `length`. "" if none did."""
        counts = self.remaining_counts
        return next((name for limit in (1, length) for name, count in counts.items() if count < limit), "")

    def limit_to_best(self, count: int) -> Candidates:
        is_best = np.isin(np.arange(len(self.mask)), select_top_k(self.topic_weights * self.mask, count))
        return replace(self, mask=self.mask & is_best)


def select_candidates(
    reading_list: ReadingList, model: ServingModel, subject: Subject, excluded_ids: Collection[int] = ()
) -> Candidates:
    """Filter the available resources by the context of `reading_list` and by `subject`.

    Leave out every edition of `excluded_ids`, and of the resources that are not new to the group.
    """
    mask, context = model.mask_available(), reading_list.context
    if not load_trained_model():
        # The fallback model contains older resources only because they are in a member's history.
        mask[:-FALLBACK_ITEM_COUNT] = False
    remaining_counts = {"catalogue": mask.sum()}
    if context:
        mask &= ~model.mask_excluding(fetch_id_array(Resource.objects.filter(context.build_filter())))
        remaining_counts["context"] = mask.sum()
    is_on_subject, topic_weights, subject_levels = _match_subject(model, subject, mask)
    mask &= is_on_subject
    remaining_counts["both" if context else "topic"] = mask.sum()
    listed_ids = get_excluded_entries(reading_list).values_list("resource", flat=True)
    title_hashes = model.scorer.content.title_hashes
    mask &= ~np.isin(title_hashes, title_hashes[~model.mask_excluding([*listed_ids, *excluded_ids])])
    remaining_counts["repeats"] = mask.sum()
    candidates = Candidates(mask, topic_weights, subject_levels, remaining_counts)
    has_subject = np.isfinite(subject_levels).any()
    return candidates.limit_to_best(CANDIDATE_CONFIG.max_topic_candidates) if has_subject else candidates


def compute_seed_levels(model: ServingModel, seed_items: list[int], items: Array) -> Array:
    """Return `seed_items` × `items`: the level on S9 of each pair's text similarity."""
    content = model.scorer.content
    return compute_text_levels(content, content.get_embeddings(seed_items) @ content.get_embeddings(items).T)


def _match_subject(model: ServingModel, subject: Subject, mask: Array) -> tuple[Array, Array, Array]:
    """Return which items are on `subject`, and their weights and levels. Weights are relative to the best in `mask`."""
    config, item_count = CANDIDATE_CONFIG, len(mask)
    weights: Array = np.ones(item_count, np.float32)
    is_on_subject, levels = np.ones(item_count, bool), np.full(item_count, np.inf)
    if seed_items := list(model.get_item_indices(subject.seed_resource_ids).values())[-config.max_seed_count :]:
        content, levels = model.scorer.content, np.zeros(item_count)
        for seed_item in seed_items:
            items = content.ivf.find_nearby_items(content.get_embeddings(seed_item), mask)
            levels[items] = np.maximum(levels[items], compute_seed_levels(model, [seed_item], items)[0])
        is_on_subject = levels >= config.min_seed_level
        weights = ((1 + levels) / (1 + levels.max())) ** config.seed_weight_exponent
    if subject.topic:
        matches = match_topic(model, subject.topic, mask)
        is_on_subject, weights = matches.relative > 0, weights * matches.relative**config.topic_weight_exponent
        levels = interpolate_levels(matches.absolute, config.topic_match_curve)
    return is_on_subject, weights, levels
