from itertools import product

import pytest
from django.urls import reverse

from jobs.models import Job
from jobs.queue import ignore_progress
from recommender import feedback
from recommender.collaborators import contacts, matching, user_embeddings
from recommender.collaborators.participants import DISPLAY_LIMITS
from recommender.collaborators.tasks import find_collaborators, find_collaborators_for_everyone
from recommender.models.collaborators import Portrait, Suggestion
from recommender.privacy.erasure import deactivate_account
from recommender.ranking.training import train_model
from tests.helpers import execute_job, make_user, run_jobs, wait_until


def add_participant(user, resources):
    for resource in resources:
        feedback.save_feedback(user, resource, saved=True)
    contacts.update_card(user, collaborate=True)


def fetch_suggested_usernames(client):
    return [suggestion["username"] for suggestion in client.get("/api/v1/collaborators/").json()["results"]]


@pytest.fixture
def law_participants(ada, bob, catalogue):
    add_participant(ada, catalogue["law"][:3])
    run_jobs()
    add_participant(bob, catalogue["law"][1:4])
    run_jobs()


def test_worker_suggests_only_opted_in_users(worker, make_api_client, ada, bob, eve, catalogue):
    for user, resource in product((ada, bob, eve), catalogue["law"][:3]):
        feedback.save_feedback(user, resource, saved=True)
    for user in (ada, bob):
        make_api_client(user).patch("/api/v1/me/", {"collaborate": True})
    client = make_api_client(ada)
    usernames = wait_until(lambda: Suggestion.objects.filter(person=ada).exists() and fetch_suggested_usernames(client))
    assert usernames == ["bob"]
    assert fetch_suggested_usernames(make_api_client(eve)) == []


def test_suggestion_shows_card_but_no_history_or_email(make_api_client, make_client, ada, bob, law_participants):
    make_api_client(bob).patch("/api/v1/me/", {"department": "School of Law"})
    (suggestion,) = make_api_client(ada).get("/api/v1/collaborators/").json()["results"]
    assert suggestion["department"] == "School of Law"
    assert (suggestion["disciplines"], suggestion["kind"]) == (["law"], "alike")
    assert suggestion["compatibility"]["label"] in ("high", "very high", "total")
    page = make_client(ada).get(reverse("collaborators")).text
    assert "School of Law" in page
    assert "Constitutional" not in page
    assert bob.email not in page


def test_partial_overlap_is_complementary_and_no_overlap_is_omitted(make_api_client, ada, bob, eve, catalogue):
    add_participant(ada, catalogue["law"][:4])
    add_participant(bob, catalogue["law"][4:7] + catalogue["chemistry"][:4])
    add_participant(eve, catalogue["mathematics"][:4])
    run_jobs()
    suggestions = make_api_client(ada).get("/api/v1/collaborators/").json()["results"]
    assert [(suggestion["username"], suggestion["kind"]) for suggestion in suggestions] == [("bob", "complementary")]


def test_batch_update_matches_incremental_updates(ada, bob, eve, law_participants, catalogue):
    add_participant(eve, catalogue["law"][4:7] + catalogue["chemistry"][:4])
    run_jobs()
    rows = Suggestion.objects.order_by("person", "other").values_list("person", "other", "kind", "shared")
    incremental_rows = list(rows.all())
    matching.update_all_suggestions()
    assert list(rows.all()) == incremental_rows
    assert len(incremental_rows) == 6


def test_save_replaces_suggestions_only_if_embedding_changes(ada, bob, law_participants, catalogue):
    def save_and_get_suggestion_ids(resources):
        for resource in resources:
            feedback.save_feedback(ada, resource, saved=True)
        run_jobs()
        return set(Suggestion.objects.values_list("pk", flat=True))

    train_model()
    matching.update_all_suggestions()
    suggestion_ids = save_and_get_suggestion_ids([])
    assert save_and_get_suggestion_ids(catalogue["law"]) == suggestion_ids
    assert save_and_get_suggestion_ids(catalogue["chemistry"]).isdisjoint(suggestion_ids)


def test_too_many_stale_embeddings_enqueue_full_update(ada, bob, law_participants, monkeypatch):
    full_updates = Job.objects.filter(name=find_collaborators_for_everyone.name)
    Portrait.objects.update(model_version=-1)
    find_collaborators.function(ignore_progress, person_id=ada.pk)
    assert not full_updates.exists()
    assert Portrait.objects.get(person=bob).model_version != -1

    monkeypatch.setattr(user_embeddings, "MAX_INLINE_REFRESH_COUNT", 0)
    Portrait.objects.update(model_version=-1)
    find_collaborators.function(ignore_progress, person_id=ada.pk)
    assert full_updates.count() == 1
    assert Portrait.objects.get(person=bob).model_version == -1
    # Until the full update runs, the stale user is matched on their stored embedding.
    assert [suggestion.other for suggestion in contacts.get_suggestions(ada)] == [bob]


@pytest.mark.parametrize("changes", [{"collaborate": False}, {"is_active": False}])
def test_opted_out_or_inactive_user_is_hidden_immediately(make_api_client, ada, bob, law_participants, changes):
    assert fetch_suggested_usernames(make_api_client(ada)) == ["bob"]
    bob.update(**changes)
    assert fetch_suggested_usernames(make_api_client(ada)) == []


def test_hiding_is_mutual_and_reversible(make_api_client, ada, bob, law_participants):
    make_api_client(ada).patch("/api/v1/collaborators/bob/", {"hidden": True})
    assert fetch_suggested_usernames(make_api_client(ada)) == fetch_suggested_usernames(make_api_client(bob)) == []
    make_api_client(ada).patch("/api/v1/collaborators/bob/", {"hidden": False})
    assert fetch_suggested_usernames(make_api_client(ada)) == ["bob"]


def test_emails_require_mutual_agreement(make_api_client, ada, bob, law_participants):
    def fetch_emails():
        return [
            introduction["email"]
            for user in (ada, bob)
            for introduction in make_api_client(user).get("/api/v1/introductions/").json()["results"]
        ]

    for agreed in (True, False, True):
        make_api_client(ada).patch("/api/v1/collaborators/bob/", {"agreed": agreed})
    assert fetch_emails() == [None, None]
    assert [notice.seen for notice in bob.notices.all()] == [True]
    make_api_client(bob).patch("/api/v1/collaborators/ada/", {"agreed": True})
    assert fetch_emails() == [bob.email, ada.email]
    make_api_client(bob).patch("/api/v1/collaborators/ada/", {"agreed": False})
    assert fetch_emails() == [None, None]


def test_contact_requires_both_users_opted_in(make_api_client, ada, eve, law_participants):
    assert make_api_client(ada).patch("/api/v1/collaborators/eve/", {"agreed": True}).status_code == 404
    assert make_api_client(eve).patch("/api/v1/collaborators/ada/", {"agreed": True}).status_code == 404


def test_orcid_is_validated_and_accepts_url(make_client, ada):
    assert "mistyped" in make_client(ada).post(reverse("collaborators"), {"orcid": "0000-0000-0000-0002"}).text
    make_client(ada).post(reverse("collaborators"), {"orcid": "https://orcid.org/0000-0000-0000-0001"})
    ada.refresh_from_db()
    assert (ada.collaborate, ada.orcid) == (True, "0000-0000-0000-0001")


def test_api_lists_hidden_users(make_api_client, ada, law_participants):
    client = make_api_client(ada)
    client.patch("/api/v1/collaborators/bob/", {"hidden": True})
    assert client.get("/api/v1/hidden-collaborators/").json()["results"] == [{"username": "bob", "name": ""}]
    client.patch("/api/v1/collaborators/bob/", {"hidden": False})
    assert fetch_suggested_usernames(client) == ["bob"]
    assert client.get("/api/v1/hidden-collaborators/").json()["results"] == []


def test_opting_out_deletes_request_notice(ada, bob, law_participants):
    contacts.update_contact(ada, bob, agreed=True)
    assert bob.notices.exists()
    contacts.update_card(ada, collaborate=False)
    assert not bob.notices.exists()


def test_embedding_in_released_format_is_never_compared(ada, bob, law_participants, monkeypatch):
    monkeypatch.setattr(user_embeddings, "MAX_INLINE_REFRESH_COUNT", 0)
    Portrait.objects.filter(person=bob).update(embedding=b"\x01" * 306)
    assert matching.update_user_suggestions(ada.pk)
    assert contacts.get_suggestions(ada) == []


def test_ties_are_spread_over_all_participants(catalogue, monkeypatch):
    monkeypatch.setitem(DISPLAY_LIMITS, Suggestion.Kind.ALIKE, 2)
    for index in range(16):
        add_participant(make_user(f"reader{index}"), catalogue["law"][:3])
    matching.update_all_suggestions()
    assert Suggestion.objects.values("other").distinct().count() > 8


def opt_out_and_in(user):
    for collaborate in (False, True):
        contacts.update_card(user, collaborate=collaborate)


def opt_in_after_released_opt_out(user):
    user.update(collaborate=False)
    contacts.update_card(user, collaborate=True)


def deactivate_and_reactivate(user):
    deactivate_account(user)
    user.update(is_active=True)


@pytest.mark.parametrize("leave_and_return", [opt_out_and_in, opt_in_after_released_opt_out, deactivate_and_reactivate])
def test_returning_user_shares_no_address_until_both_agree_again(ada, bob, law_participants, leave_and_return):
    contacts.update_contact(ada, bob, agreed=True)
    contacts.update_contact(bob, ada, agreed=True)
    leave_and_return(ada)
    assert contacts.get_introductions(ada) == contacts.get_introductions(bob) == []
    contacts.update_contact(ada, bob, agreed=True)
    assert [introduction.email for introduction in contacts.get_introductions(ada)] == [None]
    assert [notice.text for notice in bob.notices.all()] == ["ada would like to be introduced to you."]


def test_editing_card_keeps_introductions(ada, bob, law_participants):
    contacts.update_contact(ada, bob, agreed=True)
    contacts.update_contact(bob, ada, agreed=True)
    contacts.update_card(ada, collaborate=True, about="Salvage law")
    assert [introduction.email for introduction in contacts.get_introductions(ada)] == [bob.email]


def test_hiding_persists_after_opting_out(make_api_client, ada, bob, law_participants):
    contacts.update_contact(bob, ada, hidden=True)
    opt_out_and_in(ada)
    run_jobs()
    assert fetch_suggested_usernames(make_api_client(ada)) == []


def test_daily_matching_runs_only_for_a_new_model_and_keeps_unchanged_rows(law_participants, ada):
    train_model()
    expected_ids = set(Suggestion.objects.values_list("pk", flat=True))
    execute_job(find_collaborators_for_everyone.enqueue())
    assert set(Suggestion.objects.values_list("pk", flat=True)) == expected_ids != set()
    ada.suggestions.all().delete()
    execute_job(find_collaborators_for_everyone.enqueue())
    assert not ada.suggestions.exists()
    train_model()
    execute_job(find_collaborators_for_everyone.enqueue())
    assert ada.suggestions.exists()
