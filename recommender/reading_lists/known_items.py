"""The items on which members already have feedback, and the masking of their scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from django.utils.crypto import salted_hmac

from library.arrays import find_indices
from recommender.engine.groups.config import MEMBER_SCORE_CONFIG
from recommender.engine.groups.member_scores import mask_known_scores
from recommender.engine.scoring import Array
from recommender.models.feedback import Feedback
from recommender.models.publications import Edition, Publication
from recommender.ranking.group_scoring import GroupScorer


@dataclass(frozen=True)
class KnownItems:
    """Every array is members × items."""

    is_known: Array
    is_dismissed: Array
    quantiles: Array | None = None
    """The quantile of the member's other scores that each known item gets. None for a fixed low quantile."""

    @classmethod
    def load(cls, user_ids: Sequence[int], group_scorer: GroupScorer) -> Self:
        """Return the known items of `user_ids`, who are the rows of `group_scorer`.

        In a small group a fixed quantile would identify a saved item by its rank, so each gets a pseudorandom one.
        A list has only the best item of each title, so all items of a title are masked alike. Feedback that the
        scorer's queries leave out is not masked, and so has no effect at all.
        """
        resource_ids = group_scorer.model.resource_ids
        if not group_scorer.positive_only:
            return cls(*_load_feedback_masks(user_ids, resource_ids))
        is_known, is_dismissed = np.zeros((2, len(user_ids), len(resource_ids)), dtype=bool)
        quantiles, title_hashes = np.zeros(is_known.shape), group_scorer.model.scorer.content.title_hashes
        for row, (user_id, query) in enumerate(zip(user_ids, group_scorer.queries, strict=True)):
            edition_items = find_indices(resource_ids, _load_edition_ids(user_id, resource_ids[query.liked_items]))
            known_hashes = title_hashes[[*query.liked_items, *edition_items[edition_items >= 0]]]
            items = np.flatnonzero(np.isin(title_hashes, known_hashes))
            is_known[row, items] = True
            quantiles[row, items] = [_derive_quantile(user_id, value) for value in title_hashes[items].tolist()]
        return cls(is_known, is_dismissed, quantiles)

    def select_columns(self, columns: Array) -> KnownItems:
        quantiles = None if self.quantiles is None else self.quantiles[:, columns]
        return KnownItems(self.is_known[:, columns], self.is_dismissed[:, columns], quantiles)

    def merge_members(self) -> KnownItems:
        """Return a single row for all members. A sum of uniform quantiles modulo 1 is uniform too."""
        quantiles = None if self.quantiles is None else self.quantiles.sum(axis=0, keepdims=True) % 1
        is_known, is_dismissed = (mask.any(axis=0, keepdims=True) for mask in (self.is_known, self.is_dismissed))
        return KnownItems(is_known, is_dismissed, quantiles)

    def mask_scores(self, scores: Array, is_candidate: Array | bool = True) -> Array:
        quantiles = MEMBER_SCORE_CONFIG.masked_score_quantile if self.quantiles is None else self.quantiles
        return mask_known_scores(scores, self.is_known, is_candidate, quantiles)


def _load_edition_ids(user_id: int, liked_ids: Array) -> Array:
    """Return the other editions of the user's publications that are among `liked_ids` or uncatalogued."""
    rows = Edition.objects.filter(publication__person=user_id).values_list("publication__resource", "resource")
    publication_ids = {None, *liked_ids.tolist()}
    return np.array([edition_id for resource_id, edition_id in rows if resource_id in publication_ids], np.int64)


def _derive_quantile(user_id: int, title_hash: int) -> float:
    """Return a uniform value in [0, 1) that no user can compute. It is stable, so repeated lists reveal no more."""
    digest = salted_hmac("known-item-quantile", f"{user_id} {title_hash}", algorithm="sha256").digest()
    return int.from_bytes(digest[:4]) / 2**32


def _load_feedback_masks(user_ids: Sequence[int], resource_ids: Array) -> tuple[Array, Array]:
    """Return `user_ids` × `resource_ids` masks of any feedback or own work, in any interest, and of dismissals."""
    feedback = Feedback.objects.filter_active().filter(person__in=user_ids)
    publications = Publication.objects.filter(person__in=user_ids).exclude(resource=None)
    editions = Edition.objects.filter(publication__person__in=user_ids)
    own_works = [
        *publications.values_list("person", "resource"),
        *editions.values_list("publication__person", "resource"),
    ]
    publication_rows = [(*row, False) for row in own_works]
    feedback_rows = feedback.values_list("person", "resource", "dismissed")
    table = np.array([*publication_rows, *feedback_rows], dtype=int).reshape(-1, 3)
    rows, columns = find_indices(np.array(user_ids), table[:, 0]), find_indices(resource_ids, table[:, 1])
    in_model = columns >= 0
    is_known, is_dismissed = np.zeros((2, len(user_ids), len(resource_ids)), dtype=bool)
    is_known[rows[in_model], columns[in_model]] = True
    is_dismissed[rows[in_model], columns[in_model]] = table[in_model, 2]
    return is_known, is_dismissed
