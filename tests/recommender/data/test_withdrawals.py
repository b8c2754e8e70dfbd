import random

import pytest

from library.changes.log import create_mark, reset_log
from library.models.resources import Resource
from recommender.data import withdrawals
from recommender.data.withdrawals import load_withdrawn_ids
from recommender.feedback import save_feedback
from recommender.ranking.recommendations import recommend_resources
from recommender.ranking.training import train_model


@pytest.fixture(autouse=True)
def _cache_few_ids(monkeypatch, catalogue):
    load_withdrawn_ids()  # Compiles the query with its real limit, which later tests share.
    monkeypatch.setattr(withdrawals, "MAX_REREAD_COUNT", 3)
    monkeypatch.setattr(withdrawals, "_snapshot", None)
    set_withdrawn(catalogue["mathematics"], True)
    create_mark()


def set_withdrawn(resources, withdrawn):
    Resource.objects.filter(pk__in=[resource.pk for resource in resources]).update(withdrawn=withdrawn)


def test_unchanged_ids_are_not_read_again(catalogue):
    ids = load_withdrawn_ids()
    Resource.objects.filter(pk=catalogue["law"][0].pk).update(title="Another title")
    assert load_withdrawn_ids() is ids


def test_ids_follow_any_sequence_of_changes():
    rng, resources = random.Random(0), list(Resource.objects.order_by("pk"))
    for _ in range(60):
        set_withdrawn(rng.sample(resources, rng.choice([1, 1, 2, 3, 20])), rng.random() < 0.4)
        rng.choice([*[create_mark] * 6, reset_log, load_withdrawn_ids])()
        expected_ids = Resource.objects.filter(withdrawn=True).order_by("pk").values_list("pk", flat=True)
        assert load_withdrawn_ids().tolist() == list(expected_ids)


def test_withdrawal_and_restoration_show_in_next_list(ada, catalogue):
    save_feedback(ada, catalogue["law"][0], saved=True)
    train_model()
    best = recommend_resources(ada)[0].resource
    for withdrawn in (True, False):
        set_withdrawn([best], withdrawn)
        assert (best in [entry.resource for entry in recommend_resources(ada)]) != withdrawn
