"""Sampling of the kinds of group that the study compares: random, identified, contextual and established."""

from collections import defaultdict

import numpy as np
from django.utils.translation import gettext as _

from accounts.models.groups import Membership
from library.arrays import find_indices
from recommender.engine.groups import formation
from recommender.engine.scoring import Array
from recommender.evaluation.split import HoldoutSplit

GROUP_COUNT = 50
MAX_SAMPLED_USERS = 300
MIN_ESTABLISHED_GROUPS = 5
"""Results for fewer real groups than this would disclose information about individuals."""
MAX_ESTABLISHED_GROUP_SIZE = 20
MIN_CONTEXT_SAVES = 10
"""Number of a context's resources that a user must have liked to be eligible for a contextual group."""

type Groups = list[Array]


class GroupSampler:
    """Samples users who have held-out items, and groups of them. A group is an array of indices into `user_indices`."""

    def __init__(self, full_split: HoldoutSplit, context_split: HoldoutSplit) -> None:
        """Pass the same split twice for the condition without a context."""
        self.rng = np.random.default_rng(full_split.seed)
        self.has_context = context_split is not full_split
        test_users = full_split.test_users
        if self.has_context:
            has_enough_saves = np.diff(context_split.corpus.saves.indptr) >= MIN_CONTEXT_SAVES
            context_users = context_split.test_users[has_enough_saves[context_split.test_users]]
            established_groups = []
        else:
            context_users = test_users[:0]
            established_groups = _index_established_groups(full_split, test_users)
        samples = [self.rng.permutation(users)[:MAX_SAMPLED_USERS] for users in (test_users, context_users)]
        self.user_indices = np.unique(np.concatenate([*samples, *established_groups]))
        self.test_users, self.context_users = (np.searchsorted(self.user_indices, users) for users in samples)
        self.established_groups = [np.searchsorted(self.user_indices, members) for members in established_groups]
        self.similarity = formation.compute_user_similarity(full_split.corpus.saves[self.user_indices])

    def sample_groups_by_kind(self, group_size: int) -> dict[str, Groups]:
        """Return groups of `group_size`, keyed by the label of their kind."""
        groups_by_kind = {_("random"): self.sample_random_groups(self.test_users, group_size)}
        if not self.has_context:
            seed_users = self.rng.permutation(self.test_users)[:GROUP_COUNT].tolist()
            groups_by_kind[_("identified")] = [
                np.array(formation.grow_group(self.similarity, [seed_user], group_size)) for seed_user in seed_users
            ]
        elif len(self.context_users) >= 2 * group_size:
            groups_by_kind[_("contextual")] = self.sample_random_groups(self.context_users, group_size)
        return groups_by_kind

    def sample_random_groups(self, users: Array, group_size: int) -> Groups:
        return [users[formation.sample_random_group(len(users), group_size, self.rng)] for _index in range(GROUP_COUNT)]


def load_established_groups() -> list[list[int]]:
    """Return the members' user ids for the newest real groups of an eligible size."""
    user_ids_by_group = defaultdict(list)
    for group_id, user_id in Membership.objects.joined().order_by("-group_id").values_list("group", "person"):
        user_ids_by_group[group_id].append(user_id)
    groups = [user_ids for user_ids in user_ids_by_group.values() if 2 <= len(user_ids) <= MAX_ESTABLISHED_GROUP_SIZE]
    return groups[:GROUP_COUNT]


def _index_established_groups(split: HoldoutSplit, test_users: Array) -> Groups:
    """Return the real groups as rows of `split`, restricted to `test_users`, or none if too few remain."""
    if split.user_ids is None:
        return []
    groups = (
        np.intersect1d(find_indices(split.user_ids, np.array(user_ids)), test_users)
        for user_ids in load_established_groups()
    )
    measurable_groups = [members for members in groups if len(members) > 1]
    return measurable_groups if len(measurable_groups) >= MIN_ESTABLISHED_GROUPS else []
