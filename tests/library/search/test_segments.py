import random
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from jobs.models import Job, StoredFile
from jobs.queue import ignore_progress
from library.batch_reads import load_ids
from library.changes import segments
from library.indexing import tasks
from library.models.resources import Resource
from library.search import SortOrder, browsing, filter_by_query, matching, search_catalogue
from library.search.inverted import snapshot
from library.search.inverted.segments import build_segment_arrays
from library.search.inverted.storage import INDEX_ARTIFACT, load_rows, update_segments
from tests.helpers import make_resource

pytestmark = pytest.mark.django_db

BASE_ARTIFACT, DELTA_ARTIFACT = INDEX_ARTIFACT.base, INDEX_ARTIFACT.delta
WORDS = ("river", "rivers", "riverbank", "delta", "flood", "floodplain", "soil", "salt", "marsh", "the", "of", "dam")


def search_titles(query, **options):
    return [resource.title for resource in search_catalogue(query, **options).resources]


def get_digest(artifact):
    return StoredFile.objects.filter(name=artifact.name).values_list("digest", flat=True).first()


def make_generated_resources(count):
    generator = random.Random(1)

    def generate_text(word_count):
        return " ".join(WORDS[int(generator.random() * len(WORDS))] for _ in range(word_count))

    return [
        make_resource(generate_text(2), key=str(index), abstract=generate_text(index % 5), year=2000 + index % 3)
        for index in range(count)
    ]


@pytest.mark.parametrize(
    ("query", "sort", "expected_keys"),
    [
        ("river", "relevance", "55 31 38 32 51 3 45 35 25 5 7 59"),
        ("soil of the riverbank", "relevance", "37 21 26 15 14 48 9 23 59 39 19 5"),
        ("the", "relevance", "40 20 46 1 32 38 29 23 56 52 17 12"),
        ("flood -dam", "newest", "35 8 17 2 41 14 7 49 16 34 1 28"),
        ('"the river"', "relevance", "38 3 2"),
        ("title:delta siol", "oldest", "42 9"),
    ],
)
def test_order_is_the_same_on_every_database_and_in_any_segments(query, sort, expected_keys, monkeypatch):
    """CI runs this on SQLite and on PostgreSQL, with the same `expected_keys`."""

    def search_keys():
        return " ".join(resource.key for resource in search_catalogue(query, sort=sort, limit=12).resources)

    monkeypatch.setattr(segments, "MAX_DELTA_FRACTION", 1)
    resources = make_generated_resources(60)
    assert search_keys() == expected_keys
    Resource.objects.filter(pk__gte=resources[40].pk).delete()
    update_segments()
    for resource in resources[40:50]:
        resource.save()
    update_segments()
    for resource in resources[50:]:
        resource.save()
    assert len(INDEX_ARTIFACT.load_segments()) == 2
    assert search_keys() == expected_keys


@pytest.mark.parametrize("sort", SortOrder.values)
def test_browsing_is_the_same_with_and_without_the_index(sort, monkeypatch):
    generator = random.Random(0)
    for index in range(30):
        make_resource(
            year=generator.choice([None, -300, 1999, 2000]),
            type=generator.choice(["book", "article"]),
            disciplines={generator.choice(["law", "energy"]): 4},
            withdrawn=index % 7 == 0,
        )
    filters = [{}, {"year_from": 0}, {"year_to": 1999, "types": ["book"]}, {"disciplines": ["law"]}]

    def list_pages():
        return [
            search_catalogue("", sort=sort, offset=offset, limit=4, **options)
            for options in filters
            for offset in (0, 3, 24, 40)
        ]

    monkeypatch.setattr(snapshot, "MAX_PENDING_ROWS", 5)
    expected = list_pages()
    assert expected[0].total == 25
    update_segments()
    monkeypatch.delattr(browsing, "_browse_table")
    assert list_pages() == expected


def test_cached_matches_do_not_change_results(monkeypatch):
    make_generated_resources(60)
    queries = ["the", "the river", "title:the", "soil -the", "the", "river of the delta", "the river"]
    monkeypatch.setattr(matching, "MAX_CACHED_MATCHES", 3)
    cached_results = [search_catalogue(query) for query in queries]
    monkeypatch.setattr(matching, "MIN_CACHED_SHARE", 2)
    assert cached_results == [search_catalogue(query) for query in queries]


def test_changes_show_before_and_after_an_update():
    renamed, withdrawn, deleted, *_ = (make_resource(f"Alchemy {index}") for index in range(3))
    make_generated_resources(100)
    update_segments()
    base_digest = get_digest(BASE_ARTIFACT)
    renamed.title, withdrawn.withdrawn = "Chemistry", True
    renamed.save()
    withdrawn.save()
    deleted.delete()
    make_resource("Alchemy today")
    assert (search_titles("alchemy"), search_titles("chemistry")) == (["Alchemy today"], ["Chemistry"])
    update_segments()
    assert (search_titles("alchemy"), search_titles("chemistry")) == (["Alchemy today"], ["Chemistry"])
    assert search_catalogue("alchemy").total == 1
    assert (get_digest(BASE_ARTIFACT), len(DELTA_ARTIFACT.load()["ids"])) == (base_digest, 3)


def test_update_writes_nothing_without_changes_and_merges_a_large_delta():
    resources = make_generated_resources(20)
    update_segments()
    resources[0].save()
    update_segments()
    digests = get_digest(BASE_ARTIFACT), get_digest(DELTA_ARTIFACT)
    update_segments()
    assert (get_digest(BASE_ARTIFACT), get_digest(DELTA_ARTIFACT)) == digests
    resources[1].save()
    update_segments()
    assert get_digest(BASE_ARTIFACT) != digests[0]
    assert DELTA_ARTIFACT.load() is None


def test_change_that_commits_after_an_update_is_indexed_by_the_next():
    resource = make_resource("Alchemy")
    update_segments()
    Resource.objects.filter(pk=resource.pk).update(title="Chemistry", changed=timezone.now() - timedelta(hours=1))
    update_segments()
    assert search_titles("chemistry") == ["Chemistry"]


def test_search_works_while_many_resources_await_indexing(monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_PENDING_ROWS", 3)
    monkeypatch.setattr(snapshot, "MAX_CANDIDATE_ROWS", 3)
    for title in ("Law", "Optics", "Botany", *(f"Law reports {index}" for index in range(4))):
        make_resource(title)
    assert search_titles("law") == ["Law", "Law reports 3", "Law reports 2"]
    assert search_titles("title:opti -law") == ["Optics"]
    assert not search_catalogue("law").is_complete
    update_segments()
    assert (search_catalogue("law").total, search_catalogue("law").is_complete) == (5, True)


@pytest.mark.usefixtures("no_text_model")
def test_indexing_job_rebuilds_both_indexes_after_an_upgrade():
    make_resource("臺灣歷史")
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM library_search")
    BASE_ARTIFACT.save({})
    StoredFile.objects.filter(name=BASE_ARTIFACT.name).update(schema_version=0)
    assert search_titles("台湾") == ["臺灣歷史"]
    assert Job.objects.filter(name="library.index_catalogue").exists()
    tasks.index_catalogue.function(ignore_progress)
    assert len(BASE_ARTIFACT.load()["ids"]) == filter_by_query(Resource.objects.all(), "台湾").count() == 1


def test_merged_segments_equal_a_fresh_build(monkeypatch):
    monkeypatch.setattr(segments, "MAX_DELTA_FRACTION", 0.2)
    resources = make_generated_resources(20)
    update_segments()
    for index in (3, 11, 0, 3, 19, 7):
        resources[index].title, resources[index].type = f"Estuary{index}", "book"
        resources[index].save()
        update_segments()
    [merged], fresh = INDEX_ARTIFACT.load_segments(), build_segment_arrays(load_rows(load_ids(Resource.objects.all())))
    for name in fresh.keys() - {"groups", "group_values", "key_documents"}:
        assert merged[name].tolist() == fresh[name].tolist(), name
    assert merged["group_values"][merged["groups"]].tolist() == fresh["group_values"][fresh["groups"]].tolist()
    merged_keys, fresh_keys = (set(zip(part["keys"], part["key_documents"], strict=True)) for part in (merged, fresh))
    assert merged_keys == fresh_keys
