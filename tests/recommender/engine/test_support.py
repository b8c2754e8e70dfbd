import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.ranking.reranking import rank_items
from recommender.engine.ranking.rounds import select_round_items
from recommender.engine.scoring import Round, UserQuery
from recommender.engine.support import (
    SUPPORT,
    cap_weights,
    count_supported_pairs,
    sum_supported_entries,
    sum_supported_weights,
)
from tests.recommender.engine.synthetic_corpus import (
    ITEM_COUNT,
    ITEM_SUBJECTS,
    UNSAVED_ITEM,
    append_users,
    build_corpus,
)

ENTRIES = st.lists(st.tuples(st.integers(0, 4), st.sampled_from([0, 1e-9, 0.01, 0.5, 1, 40])), max_size=30)


@given(ENTRIES)
def test_weights_are_capped_at_a_multiple_of_the_third_largest(entries):
    items, weights = np.array(entries).reshape(-1, 2).T
    third_largest = np.array([sorted([0, 0, 0, *weights[items == item]])[-3] for item in items])
    expected = np.minimum(weights, SUPPORT.max_weight_ratio * third_largest)
    assert cap_weights(items.astype(int), weights, 5) == pytest.approx(expected)


@given(ENTRIES)
def test_sparse_totals_equal_dense_totals(entries):
    items, weights = np.array(entries).reshape(-1, 2).T
    totals = sum_supported_entries(items.astype(int), weights)
    assert totals.to_dense(5) == pytest.approx(sum_supported_weights(items.astype(int), weights, 5))
    assert totals.values.all()


def test_pair_is_counted_only_from_three_users():
    saves = csr_array(np.array([[1, 1, 1], [1, 1, 1], [1, 1, 0], [0, 0, 1]], np.float32))
    assert count_supported_pairs(saves).toarray().tolist() == [[3, 3, 0], [3, 3, 0], [0, 0, 3]]


def find_exposed_items(known_items, secret_items, *, holder_count, account_count):
    """Return the `secret_items` in the list or rounds of an account that saved `known_items`.

    `holder_count` users saved both lists, and `account_count` further accounts saved `known_items` alone.
    """
    corpus = append_users(build_corpus(user_count=90), [*known_items, *secret_items], user_count=holder_count)
    corpus = append_users(corpus, known_items, user_count=account_count)
    scorer, allowed = HybridScorer().fit(corpus), np.ones(ITEM_COUNT, bool)
    query = UserQuery(known_items, user_index=corpus.user_count - 1)
    round_items = select_round_items(scorer, query, allowed, 5)
    rounds = [Round([(round_items[0], item, 3) for item in round_items[1:]])]
    answered_query = UserQuery(known_items, rounds=rounds, user_index=query.user_index)
    lists = (rank_items(scorer, user_query, allowed, 20).items for user_query in (query, answered_query))
    return set(secret_items) & set(np.concatenate([round_items, *lists]))


@pytest.fixture(scope="module")
def items_by_popularity():
    """The items of the subject of UNSAVED_ITEM and those of the other subjects, most saved first."""
    items = np.argsort(-build_corpus(user_count=90).saves.sum(axis=0), kind="stable")
    is_same_subject = ITEM_SUBJECTS[items] == ITEM_SUBJECTS[UNSAVED_ITEM]
    return items[is_same_subject].tolist(), items[~is_same_subject].tolist()


@pytest.mark.parametrize("account_count", [1, 12])
@pytest.mark.parametrize("holder_count", [1, 2])
@pytest.mark.parametrize("popular_known_count", [0, 3])
def test_known_items_do_not_expose_the_rest_of_a_history(
    items_by_popularity, popular_known_count, holder_count, account_count
):
    same_subject_items, other_items = items_by_popularity
    known_items = [UNSAVED_ITEM, *same_subject_items[:popular_known_count]]
    secret_items = [*other_items[:2], *other_items[-2:]]
    assert not find_exposed_items(known_items, secret_items, holder_count=holder_count, account_count=account_count)


def test_items_that_many_users_share_lead_to_each_other(items_by_popularity):
    shared_items = items_by_popularity[1][-2:]
    assert find_exposed_items([UNSAVED_ITEM], shared_items, holder_count=8, account_count=1) == set(shared_items)
