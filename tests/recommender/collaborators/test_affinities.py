import numpy as np
import pytest

from recommender.collaborators.affinities import MAX_TIE_BREAK, AffinityIndex
from recommender.collaborators.config import MATCHING_CONFIG
from recommender.collaborators.participants import DISPLAY_LIMITS
from recommender.engine.scoring import DISCIPLINE_COUNT
from recommender.engine.user_embeddings import compute_affinities


@pytest.mark.parametrize(("user_count", "discipline_count"), [(1, 2), (14, 1), (150, 2), (300, 6)])
def test_selection_has_the_scores_of_a_comparison_of_all_pairs(user_count, discipline_count):
    embeddings = np.zeros((user_count, DISCIPLINE_COUNT), np.uint8)
    embeddings[:, :discipline_count] = np.random.default_rng(0).integers(5, size=(user_count, discipline_count))
    similarity, complementarity = compute_affinities(embeddings, embeddings)
    is_alike = similarity >= np.minimum(complementarity, MATCHING_CONFIG.alike_threshold)
    scores = np.where(is_alike, similarity, complementarity) * (1 - np.eye(user_count))
    affinities_by_user = dict(AffinityIndex(range(user_count), embeddings).iterate_user_affinities())
    for user_id in range(user_count):
        is_selected = np.isin(range(user_count), affinities_by_user[user_id].select_top_users(user_id, 1, 1))
        for kind, limit in DISPLAY_LIMITS.items():
            has_kind = is_alike[user_id] == (kind == "alike")
            expected = np.sort(scores[user_id, has_kind & (scores[user_id] >= MATCHING_CONFIG.min_score)])[-limit - 1 :]
            assert np.sort(scores[user_id, has_kind & is_selected]) == pytest.approx(expected, abs=2 * MAX_TIE_BREAK)
