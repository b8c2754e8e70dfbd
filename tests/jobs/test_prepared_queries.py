import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.forms import model_to_dict

from jobs.prepared_queries import PreparedQuery
from library.lookups import InArray
from library.models.resources import Resource

KEYS = ["plain", "100%", "%s", "it's", '"quoted"', "back\\slash", "Ünï 書", "{a,b}"]


@pytest.fixture
def resources(db):
    return [
        Resource.objects.create(key=key, title=key, withdrawn=index % 3 == 0, degrees=[["law", index % 5, "librarian"]])
        for index, key in enumerate(KEYS)
    ]


def filter_resources(keys, min_id):
    return Resource.objects.available().filter(InArray("key", keys), pk__gte=min_id).order_by("pk")


def test_each_call_returns_rows_of_equivalent_queryset(resources):
    def select_columns(keys, min_id):
        return filter_resources(keys, min_id).values_list("created", "degrees", "pinned", "key")

    rng, fetch_rows = random.Random(0), PreparedQuery(select_columns)
    for _ in range(50):
        arguments = rng.sample(KEYS, rng.randrange(len(KEYS) + 1)), rng.choice(resources).pk
        assert fetch_rows(*arguments) == list(select_columns(*arguments))


def test_instances_have_every_field_and_can_be_saved(resources, django_assert_num_queries):
    with django_assert_num_queries(1):
        [resource] = PreparedQuery(filter_resources)({"100%"}, 0)
        assert (resource.created, resource.degrees) == (resources[1].created, resources[1].degrees)
        assert model_to_dict(resource) == model_to_dict(resources[1])
    resource.title = "Renamed"
    resource.save()
    assert Resource.objects.get(key="100%").title == "Renamed"


@pytest.mark.parametrize("key", KEYS)
def test_text_argument_is_matched_literally(resources, key):
    fetch_titles = PreparedQuery(lambda key: Resource.objects.filter(key=key).values_list("title"))
    assert fetch_titles(key) == [(key,)]


def test_queryset_is_built_once_and_rows_stay_current(resources):
    build_calls = []

    @PreparedQuery
    def fetch_titles(resource_id):
        build_calls.append(resource_id)
        return Resource.objects.filter(pk=resource_id).values_list("title")

    assert fetch_titles(resources[0].pk) == [("plain",)]
    Resource.objects.update(title="Renamed")
    assert fetch_titles(resources[0].pk) == [("Renamed",)]
    assert len(build_calls) == 1


@pytest.mark.django_db(transaction=True)
def test_query_compiled_in_one_thread_runs_in_another(resources):
    fetch_resources = PreparedQuery(filter_resources)

    def fetch_and_disconnect():
        try:
            return fetch_resources(["100%"], 0)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(fetch_and_disconnect).result() == fetch_resources(["100%"], 0) == [resources[1]]
