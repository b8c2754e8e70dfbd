import pytest
from allauth.account.models import EmailAddress
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group

from accounts.librarians import grant_librarian_role
from accounts.models.people import Erasure, Person
from recommender.feedback import save_feedback
from recommender.history.importing import import_feedback
from recommender.privacy.erasure import erase_account
from tests.helpers import PASSWORD, count_queries, make_resource, make_user

USER_ADMIN_URL = "/admin/accounts/person/"


@pytest.fixture
def librarian(db):
    return grant_librarian_role(make_user("lee"))


@pytest.fixture
def operator(db):
    return make_user("olga", is_staff=True, is_superuser=True)


def load_user_fields(user):
    return Person.objects.filter(pk=user.pk).values().get() | {"groups": list(user.groups.all())}


def run_admin_action(client, action, *users, **extra_data):
    return client.post(
        USER_ADMIN_URL, {"action": action, "_selected_action": [user.pk for user in users], **extra_data}
    )


@pytest.mark.parametrize("user_fixture", ["ada", "librarian", "operator"])
def test_librarian_cannot_change_identity_password_or_permissions(make_client, librarian, user_fixture, request):
    user = request.getfixturevalue(user_fixture)
    client, original_fields, password = make_client(librarian), load_user_fields(user), "another long phrase"
    form_data = {"username": "mine", "email": "lee@example.org", "password": "x", "groups": Group.objects.get().pk}
    client.post(
        f"{USER_ADMIN_URL}{user.pk}/change/", form_data | {"is_active": "on", "is_staff": "on", "is_superuser": "on"}
    )
    password_response = client.post(
        f"{USER_ADMIN_URL}{user.pk}/password/", {"password1": password, "password2": password}
    )
    assert password_response.status_code == 403
    assert load_user_fields(user) == original_fields


def test_librarian_cannot_add_or_delete_user(make_client, librarian, ada):
    client = make_client(librarian)
    client.post(f"{USER_ADMIN_URL}add/", {"username": "grace", "password1": PASSWORD, "password2": PASSWORD})
    client.post(f"{USER_ADMIN_URL}{ada.pk}/delete/", {"post": "yes"})
    run_admin_action(client, "delete_selected", ada, post="yes")
    assert set(Person.objects.all()) == {librarian, ada}


def test_librarian_deactivates_and_reactivates_only_researchers(make_client, librarian, operator, ada, bob):
    client = make_client(librarian)
    run_admin_action(client, "deactivate_selected", ada, librarian, operator)
    client.post(f"{USER_ADMIN_URL}{bob.pk}/change/", {})
    assert set(Person.objects.filter(is_active=False)) == {ada, bob}
    run_admin_action(client, "reactivate_selected", ada)
    assert list(Person.objects.filter(is_active=False)) == [bob]


@pytest.mark.parametrize("query", ["feedback__exact=1", "feedback__resource=1", "password__startswith=m", "filters={}"])
def test_changelist_rejects_lookups_on_private_data(make_client, operator, query):
    assert make_client(operator).get(f"{USER_ADMIN_URL}?{query}").status_code == 400


def test_operator_erases_user_without_seeing_history(make_client, operator, ada):
    save_feedback(ada, make_resource("A private matter"), saved=True)
    client = make_client(operator)
    for response in (client.get(f"{USER_ADMIN_URL}{ada.pk}/delete/"), run_admin_action(client, "delete_selected", ada)):
        assert "with all their data" in response.text
        assert "private matter" not in response.text
        assert "feedback" not in response.text.lower()
    client.post(f"{USER_ADMIN_URL}{ada.pk}/delete/", {"post": "yes"})
    assert list(Person.objects.all()) == [operator]
    assert Erasure.objects.filter(digest=Erasure.compute_digest("ada")).exists()
    assert not LogEntry.objects.filter(object_repr="ada").exists()


def test_operator_adds_user(make_client, operator):
    make_client(operator).post(
        f"{USER_ADMIN_URL}add/", {"username": "grace", "password1": PASSWORD, "password2": PASSWORD}
    )
    assert Person.objects.get(username="grace").check_password(PASSWORD)


def test_changelist_query_count_is_constant(make_client, librarian, ada):
    client = make_client(librarian)
    expected_query_count = count_queries(client, USER_ADMIN_URL)
    Person.objects.bulk_create(Person(username=f"reader-{number}") for number in range(48))
    assert count_queries(client, USER_ADMIN_URL) == expected_query_count


def test_replaced_email_receives_no_reset_link(make_client, client, operator, ada, mailoutbox, settings):
    settings.MAIL_ENABLED = True
    EmailAddress.objects.get_or_create(user=ada, email=ada.email, defaults={"verified": True, "primary": True})
    make_client(operator).post(
        f"{USER_ADMIN_URL}{ada.pk}/change/", {"username": "ada", "email": "new@example.org", "is_active": "on"}
    )
    for email in (ada.email, "new@example.org"):
        client.post("/accounts/password/reset/", {"email": email})
    assert [(message.to, "/key/" in message.body) for message in mailoutbox] == [(["new@example.org"], True)]


def test_librarian_finds_and_removes_alias_after_confirmation(make_client, librarian, ada):
    client, alias = make_client(librarian), ada.aliases.create(username="grace")
    retained_alias = ada.aliases.create(username="gh1906")
    removal_url = f"{USER_ADMIN_URL}{ada.pk}/aliases/{alias.pk}/remove/"
    assert list(client.get(USER_ADMIN_URL, {"q": "Grace"}).context["cl"].result_list) == [ada]
    assert removal_url in client.get(f"{USER_ADMIN_URL}{ada.pk}/change/").text
    assert "Remove the alias “grace”?" in client.get(removal_url).text
    assert ada.aliases.count() == 2
    assert "is removed" in client.post(removal_url, follow=True).text
    assert "no longer has that alias" in client.get(removal_url, follow=True).text
    assert list(ada.aliases.all()) == [retained_alias]
    assert "grace" in LogEntry.objects.get(object_id=ada.pk).change_message


def test_librarian_cannot_remove_alias_of_staff(make_client, librarian, operator, ada):
    client, alias = make_client(librarian), operator.aliases.create(username="grace")
    html = client.get(f"{USER_ADMIN_URL}{operator.pk}/change/").text
    assert ("grace" in html, "/remove/" in html) == (True, False)
    assert client.post(f"{USER_ADMIN_URL}{operator.pk}/aliases/{alias.pk}/remove/").status_code == 403
    client.post(f"{USER_ADMIN_URL}{ada.pk}/aliases/{alias.pk}/remove/")
    assert operator.aliases.exists()


def test_import_skips_earlier_rows_of_removed_alias_and_replaced_username(make_client, operator, ada, tmp_path):
    client, alias, key = make_client(operator), ada.aliases.create(username="grace"), make_resource().key
    client.post(f"{USER_ADMIN_URL}{ada.pk}/aliases/{alias.pk}/remove/")
    client.post(f"{USER_ADMIN_URL}{ada.pk}/change/", {"username": "lovelace", "is_active": "on"})
    ada.refresh_from_db()
    erase_account(ada)
    (tmp_path / "loans.csv").write_text(f"user,resource,date\nAda,{key},2024-03-01\ngrace,{key},\n")
    report = import_feedback(tmp_path / "loans.csv", pytest.fail)
    assert str(report) == "2 found, 0 imported, 0 left out as erased, 2 left out as reassigned, 0 rejected"
    assert list(Person.objects.all()) == [operator]
