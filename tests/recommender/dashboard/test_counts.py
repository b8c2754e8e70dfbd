import numpy as np
import pytest

from accounts.models.people import Person
from library.disciplines import SLUGS
from recommender.dashboard import counts
from recommender.dashboard.tasks import count_collection
from recommender.models.feedback import Feedback
from recommender.templatetags.dashboard import get_dashboard
from tests.helpers import count_queries, make_resource, run_jobs
from tests.library.admin_client import librarian_client  # noqa: F401


def add_readers(reader_count, resource):
    """Create `reader_count` users who have saved `resource`, and update the demand counts."""
    for _ in range(reader_count):
        user = Person.objects.create(username=f"reader-{Person.objects.count()}")
        Feedback.objects.create(person=user, resource=resource, saved=True)
    counts.update_demand_counts()


def get_demand_percents():
    return {share.slug: share.demand_percent for share in get_dashboard()["discipline_shares"] if share.demand_percent}


def test_overview_claims_too_few_readers_only_after_counting(librarian_client, catalogue):  # noqa: F811
    assert "too few to show" not in librarian_client.get("/admin/").text
    add_readers(1, catalogue["law"][0])
    assert "too few to show" in librarian_client.get("/admin/").text


def test_demand_is_shown_only_from_min_reader_count(librarian_client, catalogue):  # noqa: F811
    make_resource(withdrawn=True)
    add_readers(30, catalogue["law"][0])
    add_readers(10, catalogue["chemistry"][0])
    add_readers(9, catalogue["mathematics"][0])
    assert get_demand_percents() == {"law": 75, "chemistry": 25}
    share = get_dashboard()["discipline_shares"][0]
    assert (share.slug, share.resource_count, share.collection_percent) == ("law", 8, pytest.approx(100 / 3))
    assert "reader-" not in librarian_client.get("/admin/").text


def test_discipline_with_a_small_share_of_readers_is_not_in_demand(db):
    reader_counts, resource_counts = np.zeros((2, len(SLUGS)), np.int64)
    reader_counts[:4], resource_counts[:4] = [700, 240, 50, 10], [900, 100, 0, 0]
    counts.DEMAND_ARTIFACT.save({"readers": reader_counts})
    shares = counts.compute_discipline_shares(resource_counts)[:4]
    expected = [(70, False), (24, True), (5, True), (1, False)]
    assert [(share.demand_percent, share.is_in_demand) for share in shares] == expected


def test_single_reader_or_deactivation_does_not_change_demand(catalogue):
    add_readers(10, catalogue["law"][0])
    add_readers(10, catalogue["chemistry"][0])
    Person.objects.filter(feedback__resource=catalogue["chemistry"][0]).update(is_active=False)
    add_readers(1, catalogue["law"][0])
    assert get_demand_percents() == {"law": 50, "chemistry": 50}
    add_readers(19, catalogue["law"][0])
    assert get_demand_percents() == {"law": 75, "chemistry": 25}


def test_count_is_suppressed_after_large_decrease():
    assert counts.anonymize_reader_counts(np.array([3, 9, 40]), np.array([14, 14, 14])).tolist() == [0, 14, 40]


def test_small_catalogue_is_recounted_during_request(catalogue):
    counts.update_collection_counts()
    make_resource()
    dashboard = get_dashboard()
    assert (dashboard["resource_count"], dashboard["is_recounting"]) == (25, False)


def test_large_catalogue_is_recounted_by_worker(librarian_client, catalogue, monkeypatch):  # noqa: F811
    monkeypatch.setattr(counts, "MAX_SYNCHRONOUS_COUNT", 10)
    counts.update_collection_counts()
    initial_query_count = count_queries(librarian_client, "/admin/")
    for _ in range(26):
        make_resource()
    dashboard = get_dashboard()
    assert (dashboard["resource_count"], dashboard["is_recounting"]) == (24, True)
    count_collection.enqueue()
    run_jobs()
    dashboard = get_dashboard()
    assert (dashboard["resource_count"], dashboard["untagged_count"], dashboard["is_recounting"]) == (50, 26, False)
    assert count_queries(librarian_client, "/admin/") == initial_query_count


def test_unchanged_catalogue_is_not_stored_again(catalogue):
    counts.update_collection_counts()
    stored_arrays = counts.COLLECTION_ARTIFACT.load()
    counts.update_collection_counts()
    assert counts.COLLECTION_ARTIFACT.load() is stored_arrays


def test_empty_catalogue_shows_import_prompt(librarian_client):  # noqa: F811
    counts.update_demand_counts()
    assert "Bring in your catalogue" in librarian_client.get("/admin/").text


def test_demand_is_recomputed_only_after_a_change(catalogue, monkeypatch):
    add_readers(1, catalogue["law"][0])
    calls, original_compute = [], counts.compute_profile_vectors
    monkeypatch.setattr(counts, "compute_profile_vectors", lambda ids: calls.append(len(ids)) or original_compute(ids))
    counts.update_demand_counts()
    add_readers(1, catalogue["law"][0])
    assert calls == [2]
