"""Loading of a user's feedback, comparisons and interests. Every request reads them, so no list is stale."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, partial
from itertools import batched, chain
from typing import NamedTuple

import numpy as np

from library.disciplines import SLUG_INDEX
from recommender.data import history_queries
from recommender.data.user_feedback import UserFeedback, load_all_feedback, load_days, load_latest_feedback
from recommender.engine.elicitation.completion import Judgement
from recommender.engine.elicitation.profile import get_feedback_weight
from recommender.engine.scoring import Array, UserQuery
from recommender.models.interests import Interest, Topic

UNIX_EPOCH_DAY = date(1970, 1, 1).toordinal()
SECONDS_PER_DAY = 24 * 3600
MAX_TOPICS = 150
USER_BATCH_SIZE = 400


class ProfileWeights(NamedTuple):
    """The weight of each resource in the linguistic profile. A resource can occur more than once."""

    resource_ids: Array = np.zeros(0, np.int64)
    weights: Array = np.zeros(0)


@dataclass(frozen=True)
class UserHistory:
    """One user's history, in which resources are database ids."""

    person_id: int
    saved: list[int] = field(default_factory=list)
    older_ids: Array = field(default_factory=partial(np.zeros, 0, np.int64))
    """The unrated saves and loans before the latest MAX_LATEST_LIKES, oldest first. `saved` and `days` omit them."""
    ratings: dict[int, float] = field(default_factory=dict)
    dismissed: list[int] = field(default_factory=list)
    days: dict[int, float] = field(default_factory=dict)
    """See `UserQuery.days`."""
    rounds: list[list[Judgement]] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)
    interests: list[Interest] = field(default_factory=list)
    corrections: dict[int, float] = field(default_factory=dict)
    """The profile levels that the user set manually, by discipline index."""
    publication_ids: frozenset[int] = frozenset()
    """The resources that the user confirmed as their own. They are also in `saved`."""
    edition_ids: frozenset[int] = frozenset()
    """The other editions of the user's publications."""
    profile_weights: ProfileWeights = field(default_factory=ProfileWeights)
    """The resources of muted and removed interests have no positive weight."""

    @classmethod
    def load(cls, person_id: int) -> UserHistory:
        """Return the history for a request, with all but the latest unrated saves and loans in `older_ids`."""
        return next(cls._assemble([person_id], {person_id: load_latest_feedback(person_id)}))

    @classmethod
    def load_many(cls, person_ids: Sequence[int], *, positive_only: bool = False) -> list[UserHistory]:
        return list(cls.iterate(person_ids, positive_only=positive_only))

    @classmethod
    def iterate(cls, person_ids: Sequence[int], *, positive_only: bool = False) -> Iterator[UserHistory]:
        """Yield the history of each of `person_ids`, with no `older_ids`, in a few queries per USER_BATCH_SIZE users.

        With `positive_only`, it is the history that they would have without any dismissal or non-positive rating.
        """
        for batch in batched(person_ids, USER_BATCH_SIZE, strict=False):
            yield from cls._assemble(batch, load_all_feedback(batch, positive_only))

    @classmethod
    def _assemble(cls, person_ids: Sequence[int], feedback_by_user: dict[int, UserFeedback]) -> Iterator[UserHistory]:
        comparisons, interests = _load_comparisons(person_ids), _load_interests(person_ids)
        topics, declarations = _load_topics(person_ids), _load_declarations(person_ids)
        for person_id in person_ids:
            feedback = _add_publications(feedback_by_user[person_id], declarations[person_id].publication_days)
            yield cls(
                person_id,
                saved=feedback.saved,
                older_ids=feedback.older_ids,
                ratings=feedback.ratings,
                dismissed=feedback.dismissed,
                days=feedback.days,
                rounds=comparisons[person_id].rounds,
                topics=topics[person_id],
                interests=interests[person_id],
                corrections=declarations[person_id].corrections,
                publication_ids=frozenset(declarations[person_id].publication_days),
                edition_ids=frozenset(declarations[person_id].edition_ids),
                profile_weights=_build_profile_weights(feedback, comparisons[person_id], interests[person_id]),
            )

    @property
    def seen_resource_ids(self) -> Array:
        """The resources that are never recommended."""
        latest_ids = np.array([*self.saved, *self.ratings, *self.dismissed, *self.edition_ids], np.int64)
        return np.concatenate([self.older_ids, latest_ids])

    @cached_property
    def latest_liked_ids(self) -> list[int]:
        """The liked resources outside `older_ids`, oldest first."""
        return UserQuery(self.saved, self.ratings, self.dismissed, days=self.days).liked_items

    @cached_property
    def liked_resource_ids(self) -> list[int]:
        return [*self.older_ids.tolist(), *self.latest_liked_ids]

    def select_liked_ids(self, resource_ids: Sequence[int]) -> Array:
        """Return those of `resource_ids` that are liked, in their order."""
        ids = np.array(resource_ids, np.int64)
        return ids[self._is_liked_by_id.take(ids, mode="clip")]

    @cached_property
    def _is_liked_by_id(self) -> Array:
        """A lookup table, whose last entry is False for all higher ids. Its untouched pages take no memory."""
        liked_ids = np.concatenate([self.older_ids, np.array(self.latest_liked_ids, np.int64)])
        is_liked = np.zeros(liked_ids.max(initial=0) + 2, bool)
        is_liked[liked_ids] = True
        return is_liked

    def restrict_to_interests(self, interests: Collection[Interest]) -> UserHistory:
        """Return a copy without the liked resources and topics that are outside `interests`."""
        return self._filter_by_membership(interests, is_member=True)

    def exclude_inactive_interests(self) -> UserHistory:
        """Return the history without the liked resources and topics of muted and removed interests."""
        interests = [interest for interest in self.interests if not interest.is_active]
        return self._filter_by_membership(interests, is_member=False) if interests else self

    def include_older_ids(self, count: int | None = None) -> UserHistory:
        """Return a copy in which the latest `count` of `older_ids`, by default all, have moved to `saved`."""
        start = 0 if count is None else max(len(self.older_ids) - count, 0)
        if not (resource_ids := self.older_ids[start:].tolist()):
            return self
        days = load_days(self.person_id, resource_ids) | self.days
        return replace(self, saved=resource_ids + self.saved, older_ids=self.older_ids[:start], days=days)

    def _filter_by_membership(self, interests: Collection[Interest], *, is_member: bool) -> UserHistory:
        """Return a filtered copy, in which as many of `older_ids` take the place of the excluded saves."""
        member_ids, liked_ids = collect_member_ids(interests), np.array(self.latest_liked_ids, np.int64)
        interest_ids = {interest.pk for interest in interests}
        excluded_ids = set(liked_ids[np.isin(liked_ids, member_ids) != is_member].tolist())
        history = replace(
            self,
            saved=[pk for pk in self.saved if pk not in excluded_ids],
            older_ids=self.older_ids[np.isin(self.older_ids, member_ids) == is_member],
            ratings={pk: rating for pk, rating in self.ratings.items() if pk not in excluded_ids},
            topics=[topic for topic in self.topics if (topic.interest_id in interest_ids) == is_member],
        )
        return history.include_older_ids(len(self.saved) - len(history.saved))


class _UserComparisons(NamedTuple):
    rounds: list[list[Judgement]]
    weights: list[tuple[int, float]]


class _UserDeclarations(NamedTuple):
    corrections: dict[int, float]
    publication_days: dict[int, float]
    """The day on which each publication was confirmed, by resource id, oldest first."""
    edition_ids: set[int]


def _load_comparisons(person_ids: Sequence[int]) -> dict[int, _UserComparisons]:
    comparisons_by_user = {person_id: _UserComparisons([], []) for person_id in person_ids}
    for person_id, resource_ids, judgements, dominance in history_queries.fetch_comparisons(person_ids):
        rounds, weights = comparisons_by_user[person_id]
        rounds.append([(resource_ids[first], resource_ids[second], value) for first, second, value in judgements])
        weights += [(pk, degree) for pk, degree in zip(resource_ids, dominance, strict=True) if degree is not None]
    return comparisons_by_user


def _load_interests(person_ids: Sequence[int]) -> defaultdict[int, list[Interest]]:
    interests_by_user = defaultdict(list)
    for interest in history_queries.fetch_interests(person_ids):
        interests_by_user[interest.person_id].append(interest)
    return interests_by_user


def _load_topics(person_ids: Sequence[int]) -> defaultdict[int, list[Topic]]:
    topics_by_user = defaultdict(list)
    for topic in history_queries.fetch_topics(person_ids, MAX_TOPICS):
        topics_by_user[topic.person_id].append(topic)
    return topics_by_user


def _load_declarations(person_ids: Sequence[int]) -> dict[int, _UserDeclarations]:
    declarations_by_user = {person_id: _UserDeclarations({}, {}, set()) for person_id in person_ids}
    rows = history_queries.fetch_declarations(person_ids)
    for person_id, levels, resource_id, confirmation_time, edition_id in rows:
        corrections, publication_days, edition_ids = declarations_by_user[person_id]
        corrections.update({SLUG_INDEX[slug]: level for slug, level in (levels or {}).items()})
        if resource_id:
            publication_days[resource_id] = _to_ordinal_day(confirmation_time)
        if edition_id:
            edition_ids.add(edition_id)
    return declarations_by_user


def _add_publications(feedback: UserFeedback, publication_days: dict[int, float]) -> UserFeedback:
    """Return `feedback` with a save for each of `publication_days` that is neither saved nor dismissed."""
    if not publication_days:
        return feedback
    older_ids = feedback.older_ids[np.isin(feedback.older_ids, list(publication_days))].tolist()
    flagged_ids = {*older_ids, *feedback.saved, *feedback.dismissed}
    new_days = {pk: day for pk, day in publication_days.items() if pk not in flagged_ids}
    weight = get_feedback_weight(dismissed=False, rating=None)
    return feedback._replace(
        saved=[*feedback.saved, *new_days],
        days=feedback.days | new_days,
        weights=[*feedback.weights, *((pk, weight) for pk in new_days if pk not in feedback.ratings)],
    )


def _to_ordinal_day(time: datetime) -> float:
    return UNIX_EPOCH_DAY + time.timestamp() / SECONDS_PER_DAY


def collect_member_ids(interests: Iterable[Interest]) -> Array:
    return np.fromiter(chain.from_iterable(interest.resource_ids for interest in interests), np.int64)


def _build_profile_weights(
    feedback: UserFeedback, comparisons: _UserComparisons, interests: Collection[Interest]
) -> ProfileWeights:
    """Return the weights of `feedback`, without the positive ones in inactive `interests`, and of `comparisons`."""
    pairs, older_count = [*feedback.weights, *comparisons.weights], len(feedback.older_ids)
    resource_ids = np.concatenate([feedback.older_ids, np.array([pk for pk, _ in pairs], np.int64)])
    older_weights = np.full(older_count, get_feedback_weight(dismissed=False, rating=None))
    weights = np.concatenate([older_weights, [weight for _, weight in pairs]])
    if len(inactive_ids := collect_member_ids(interest for interest in interests if not interest.is_active)):
        is_dropped = (weights >= 0) & np.isin(resource_ids, inactive_ids)
        is_dropped[older_count + len(feedback.weights) :] = False
        return ProfileWeights(resource_ids[~is_dropped], weights[~is_dropped])
    return ProfileWeights(resource_ids, weights)
