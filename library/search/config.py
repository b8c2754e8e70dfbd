"""Tuning constants of ranked search. See docs/search.md."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchConfig:
    # BM25's k1 and b.
    frequency_saturation: float = 2.0
    length_normalization: float = 0.75

    variant_weight: float = 0.6
    """The frequency that an inflection, completion or compound of a query word counts as. The word itself counts 1."""
    min_word_similarity: float = 0.12
    """The share of a query word's character n-grams, weighted by rarity, that makes another word count at all."""
    similarity_exponent: float = 2.0

    semantic_weight: float = 1.0
    """The weight of the centred cosine. The score of the words is in [0, 1) and has weight 1."""
    all_words_bonus: float = 0.1
    feedback_weight: float = 0.4
    """The weight of the cosine with the mean of the best `feedback_count` results, for the best `rescored_count`."""
    feedback_count: int = 5
    rescored_count: int = 300
    word_candidate_count: int = 2000
    """In a large catalogue, this many of the best documents by words get a cosine, however distant they are."""

    min_best_cosine: float = 0.4
    """If no resource has the words or this cosine, none is listed for its meaning."""
    chance_factor: float = 1.2
    """That cosine is raised to at least this multiple of the cosine that made-up words reach in the catalogue."""
    min_cosine_ratio: float = 0.65
    """The fraction of the best cosine's minimum that any resource needs to be listed for its meaning."""
    min_coverage: float = 0.5
    """A resource that lacks some words is related if it has more than this share of them."""
    max_related_per_language: int = 50

    min_surname_share: float = 0.2
    """A word is taken for a surname if it is one in this share of the resources that have it."""


CONFIG = SearchConfig()
