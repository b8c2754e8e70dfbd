"""The `Scorer` interface and its inputs.

Users and items (resources) are row and column indices of the corpus, never database ids.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from math import inf, nan
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Array = NDArray[Any]
type Arrays = Mapping[str, Array]

MIN_NEUTRAL_RATING, MIN_POSITIVE_RATING = 2.5, 3.5
INDIFFERENCE = 2
"""The preference, on the scale from 0 to 4, that favours neither item of a pair."""
DISCIPLINE_COUNT = 25
HASH_BUCKET_COUNT = 2**19
"""Number of columns that terms and author names are hashed into."""


@dataclass(frozen=True)
class QueryConfig:
    dismissal_strength: float = 0.6
    """Strength of a dismissal in `UserQuery.disliked_items`, where a rating of 1 has strength 1."""
    merged_rounds_per_user: int = 2
    merged_topics_per_user: int = 10


QUERY = QueryConfig()


def is_positive_feedback(saved: bool | Array, rating: float | Array, dismissed: bool | Array) -> bool | Array:
    """Return whether feedback is a save or a positive rating, and is neither a dismissal nor a negative rating.

    `saved` includes imported loans, and `rating` is NaN for an unrated item. Arrays are evaluated elementwise.
    """
    has_positive = saved | (rating >= MIN_POSITIVE_RATING)
    has_negative = dismissed | (rating < MIN_NEUTRAL_RATING)
    return has_positive > has_negative  # "and not", for both bools and boolean arrays.


@dataclass(frozen=True)
class Corpus:
    """Training data. Only `saves` is required: a scorer must accept None for every other field."""

    saves: csr_array
    """Users × items: 1 for positive feedback."""
    ratings: csr_array | None = None
    """Users × items: 1 to 5."""
    disciplines: Array | None = None
    """Items × DISCIPLINE_COUNT: levels from 0 to 4."""
    text_embeddings: Array | None = None
    """Items × dimensions: vectors of any length and numeric type, and zeros for items that are not encoded yet."""
    term_counts: csr_array | None = None
    """Items × HASH_BUCKET_COUNT."""
    authors: csr_array | None = None
    """Items × HASH_BUCKET_COUNT: 1 for each author name."""
    types: Array | None = None
    """Integer code of each item's publication type, below 256."""
    years: Array | None = None
    """Publication year of each item, or 0 if unknown."""
    title_hashes: Array | None = None
    """Equal for items with the same normalized title."""
    save_days: csr_array | None = None
    """Users × items: the ordinal day of each entry of `saves`."""
    term_ngrams: csr_array | None = None
    """HASH_BUCKET_COUNT × HASH_BUCKET_COUNT: the character n-gram counts of each term."""
    source_hashes: Array | None = None
    """Equal for items with the same journal or else publisher, and 0 for items with neither."""

    def get_save_days(self) -> Array:
        """Return the day of each stored entry of `saves`, or zeros without `save_days`."""
        if self.save_days is None or not self.saves.nnz:
            return np.zeros(self.saves.nnz)
        return self.save_days[self.saves.tocoo().coords]

    @property
    def user_count(self) -> int:
        return self.saves.shape[0]

    @property
    def item_count(self) -> int:
        return self.saves.shape[1]


@dataclass(frozen=True)
class Round:
    """The judgements of one comparison round, as (first item, second item, preference from 0 to 4)."""

    judgements: Sequence[tuple[int, int, float]]


@dataclass(frozen=True)
class TopicQuery:
    """A text from outside the catalogue that describes an interest."""

    term_counts: Mapping[int, int]
    """Occurrences by hash bucket."""
    embedding: Array | None = None
    typed: bool = False
    """Whether the user typed the text, as opposed to importing or saving it."""
    fixed_interest: int = -1
    """The topic's value in the sense of `UserQuery.fixed_interests`, or -1."""
    ngram_variants: Sequence[Mapping[int, int]] = ()
    """For each way to stem the text, the occurrences of its character n-grams by hash bucket."""


@dataclass(frozen=True)
class UserQuery:
    """One user's feedback at request time, which may be newer than the corpus."""

    saved: Sequence[int] = ()
    """Oldest first."""
    ratings: Mapping[int, float] = field(default_factory=dict)
    dismissed: Sequence[int] = ()
    rounds: Sequence[Round] = ()
    topics: Sequence[TopicQuery] = ()
    profile: Array | None = None
    """The linguistic profile: DISCIPLINE_COUNT levels from 0 to 4."""
    computed_profile: Array | None = None
    """`profile` as it would be without `corrections`."""
    corrections: Mapping[int, float] = field(default_factory=dict)
    """The profile levels that the user set manually, by discipline index."""
    user_index: int | None = None
    """The user's row in the corpus, if any."""
    muted: UserQuery | None = None
    """The saves and topics of the user's muted interests."""
    removed: UserQuery | None = None
    """The saves and topics of the user's removed interests."""
    fixed_interests: Mapping[int, int] = field(default_factory=dict)
    """By item, a non-negative key of the interest that the user named or arranged, for the items that are in one."""
    days: Mapping[int, float] = field(default_factory=dict)
    """The ordinal day of the feedback on each item, with the time as its fraction. Without one, an item is latest."""
    older_items: Array = field(default_factory=lambda: np.zeros(0, np.intp), compare=False)
    """Saves that `saved` leaves out because they are too old to be seeds. They are only never recommended."""

    @cached_property
    def liked_items(self) -> list[int]:
        """The items with positive feedback, oldest first."""
        ratings, dismissed = self.ratings, set(self.dismissed)
        rated = [item for item, rating in ratings.items() if is_positive_feedback(False, rating, item in dismissed)]
        saved = [item for item in self.saved if is_positive_feedback(True, ratings.get(item, nan), item in dismissed)]
        return sorted(dict.fromkeys(saved + rated), key=lambda item: self.days.get(item, inf))

    @cached_property
    def disliked_items(self) -> dict[int, float]:
        """The strength, in (0, 1], of each dismissal and negative rating, by item."""
        rated = {item: (3 - rating) / 2 for item, rating in self.ratings.items() if rating < MIN_NEUTRAL_RATING}
        return dict.fromkeys(self.dismissed, QUERY.dismissal_strength) | rated

    @property
    def preferred_items(self) -> list[int]:
        """The items that won at least one comparison and lost none."""
        outcomes = [
            (first, second) if preference > INDIFFERENCE else (second, first)
            for round_ in self.rounds
            for first, second, preference in round_.judgements
            if preference != INDIFFERENCE
        ]
        return sorted({winner for winner, _ in outcomes} - {loser for _, loser in outcomes})

    @cached_property
    def seen_items(self) -> Array:
        """The items with any feedback, which are never recommended."""
        items = np.array([*self.saved, *self.ratings, *self.dismissed], np.intp)
        inactive_items = (query.seen_items for query in (self.muted, self.removed) if query)
        return np.concatenate([self.older_items, items, *inactive_items])

    @property
    def has_judgements(self) -> bool:
        return any(round_.judgements for round_ in self.rounds)

    def restrict_to_catalogue(self, item_count: int) -> UserQuery:
        """Return a copy without the items whose index is `item_count` or higher."""
        return replace(
            self,
            saved=[item for item in self.saved if item < item_count],
            ratings={item: rating for item, rating in self.ratings.items() if item < item_count},
            dismissed=[item for item in self.dismissed if item < item_count],
            older_items=self.older_items[self.older_items < item_count],
            rounds=[
                Round([judgement for judgement in round_.judgements if max(judgement[:2]) < item_count])
                for round_ in self.rounds
            ],
            muted=self.muted and self.muted.restrict_to_catalogue(item_count),
            removed=self.removed and self.removed.restrict_to_catalogue(item_count),
        )


class Scorer(Protocol):
    """A scoring algorithm. Hyperparameters are constructor arguments, and each has a default."""

    def fit(self, corpus: Corpus) -> Self:
        """Train on `corpus`, which may be empty."""

    def score(self, queries: Sequence[UserQuery]) -> Array:
        """Return finite scores, queries × items, where higher is better. Seen items are scored too."""

    def to_arrays(self) -> dict[str, Array]:
        """Return the trained state as numeric arrays."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Restore a scorer from the result of `to_arrays`, whose arrays may be read-only."""


def build_user_queries(corpus: Corpus) -> list[UserQuery]:
    """Return one query per row of `corpus`, with that user's saves and ratings."""
    saves, ratings, save_days = corpus.saves, corpus.ratings, corpus.get_save_days()
    queries = []
    for user_index in range(corpus.user_count):
        user_ratings = {}
        if ratings is not None:
            entries = slice(*ratings.indptr[user_index : user_index + 2])
            user_ratings = dict(zip(ratings.indices[entries].tolist(), ratings.data[entries].tolist(), strict=True))
        entries = slice(*saves.indptr[user_index : user_index + 2])
        days = dict(zip(saves.indices[entries].tolist(), save_days[entries].tolist(), strict=True))
        queries.append(UserQuery(saved=list(days), ratings=user_ratings, user_index=user_index, days=days))
    return queries


def merge_queries(queries: Sequence[UserQuery]) -> UserQuery:
    """Merge `queries` into the query of one pseudo-user, with their mean ratings and mean profile.

    Saves are interleaved, so that the latest saves of the result include the latest of every query.
    """
    interleaved = zip_longest(*(reversed(query.saved) for query in queries))
    ratings_by_item = defaultdict(list)
    for query in queries:
        for item, rating in query.ratings.items():
            ratings_by_item[item].append(rating)
    profiles = [query.profile for query in queries if query.profile is not None]
    return UserQuery(
        saved=list(dict.fromkeys(item for items in interleaved for item in items if item is not None))[::-1],
        ratings={item: sum(ratings) / len(ratings) for item, ratings in ratings_by_item.items()},
        dismissed=[item for query in queries for item in query.dismissed],
        rounds=[round_ for query in queries for round_ in query.rounds[-QUERY.merged_rounds_per_user :]],
        topics=[topic for query in queries for topic in query.topics[-QUERY.merged_topics_per_user :]],
        profile=np.mean(profiles, axis=0) if profiles else None,
    )
