"""The account rules, through both protocols."""

from importlib import import_module
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.test import Client

from accounts.groups import create_group
from accounts.models.people import FormerUsername, Person
from accounts.models.tokens import Token
from accounts.signin.registration import register_user
from accounts.usernames import UsernameIndex
from recommender.feedback import save_feedback, set_use_imported
from recommender.models.feedback import Feedback
from recommender.privacy.erasure import erase_account, erase_history
from tests.helpers import PASSWORD, make_resource

pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")


@pytest.fixture
def import_loans(tmp_path):
    def import_file(username, *resources, date=""):
        path = tmp_path / "loans.csv"
        rows = (f"{username},{resource.key},2,{date}\n" for resource in resources)
        path.write_text("user,resource,count,date\n" + "".join(rows))
        call_command("import_feedback", path)

    return import_file


def create_imported_user(username):
    return Person.objects.get(pk=UsernameIndex().create_user(username))


def connect_account(university, user, **attributes):
    """Connect the university account to `user`, and return the final page's HTML."""
    client = Client()
    client.force_login(user)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    return university.sign_in(client, "connect", **attributes)[1]


def get_loans(user):
    return {row.resource for row in Feedback.objects.filter(person=user, imported=True)}


def test_first_sign_in_creates_passwordless_account(university):
    user, _ = university.sign_in()
    assert (user.username, user.email) == ("grace", "grace@uni.example")
    assert (user.has_usable_password(), user.is_staff, user.unclaimed) == (False, False, False)


def test_login_page_offers_provider(university, client):
    assert f'action="{university.login_url}"' in client.get("/accounts/login/").text


def test_default_provider_name_is_translated(university, client):
    assert "Mit Ihrem Hochschulkonto anmelden" in client.get("/accounts/login/", headers={"Accept-Language": "de"}).text


@pytest.mark.parametrize("subject", ["8231", "8" * 255], ids=["short", "longest"])
def test_subject_identifies_user_after_rename(university, ada, subject):
    user, _ = university.sign_in(subject=subject)
    assert user.is_authenticated
    assert university.sign_in(subject=subject, username="ada")[0] == user
    assert UsernameIndex().find_user_id("ada") == ada.pk


def test_imported_account_is_claimed_case_insensitively_and_once(university):
    imported_user = create_imported_user("GRACE")
    assert university.sign_in()[0] == imported_user
    user, html = university.sign_in(subject="another", email="other@uni.example")
    assert user.is_anonymous
    assert "exists already" in html


def test_attribute_with_several_values_claims_imported_account(university):
    imported_user = create_imported_user("gh1906")
    user, _ = university.sign_in(
        username=["not valid", "grace", "gh1906"], email=["?", "G@uni.example", "h@uni.example"]
    )
    assert (user, user.email) == (imported_user, "g@uni.example")


def test_no_account_is_claimed_or_merged_without_username_setting(university, set_variables, ada):
    set_variables(**{university.username_variable: ""})
    imported_user = create_imported_user("grace")
    assert university.sign_in()[0].pk not in (None, imported_user.pk)
    connect_account(university, ada, subject="another")
    assert Person.objects.get(username="grace").unclaimed


@pytest.mark.parametrize(
    "attributes", [{"username": "ADA"}, {"username": ["grace", "ada"]}, {"email": "ada@example.org"}]
)
def test_password_account_cannot_be_claimed(university, ada, attributes):
    assert university.sign_in(**attributes)[0].is_anonymous
    assert list(Person.objects.all()) == [ada]


def test_pending_registration_is_superseded_and_never_claimed(university):
    registration = register_user("grace@uni.example", PASSWORD)
    assert university.sign_in(username=registration.username)[0].is_anonymous
    user, _ = university.sign_in()
    assert list(Person.objects.all()) == [user] != [registration]


def test_error_names_missing_attribute(university, set_variables):
    set_variables(**{university.username_variable: "card"})
    assert "did not send us your “card”" in university.sign_in()[1]


def test_deactivated_user_cannot_sign_in(university):
    university.sign_in()[0].update(is_active=False)
    user, html = university.sign_in()
    assert user.is_anonymous
    assert "This account is closed" in html


def test_user_cannot_set_password_and_erases_account_without_one(university, client, mailoutbox):
    user, _ = university.sign_in(client)
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    Client().post("/accounts/password/reset/", {"email": user.email})
    assert not Person.objects.get().has_usable_password()
    assert "sign in through your university" in mailoutbox[0].body
    assert "/reset/key/" not in mailoutbox[0].body
    client.post("/account/erase/", {"username": "grace"})
    assert not Person.objects.exists()


def test_connecting_merges_past_and_future_loans(university, ada, import_loans):
    rated, borrowed, later = make_resource(), make_resource(), make_resource()
    import_loans("GRACE", rated, borrowed)
    save_feedback(ada, rated, saved=True, rating=5)
    assert "is now in this account" in connect_account(university, ada)
    assert Person.objects.get().loan_notice_acknowledged is None
    import_loans("Grace", rated, later)
    assert list(Person.objects.all()) == [ada] == [university.sign_in()[0]]
    assert get_loans(ada) == {rated, borrowed, later}
    assert ada.feedback.values_list("saved", "rating", "count").get(resource=rated) == (True, 5, 2)


def test_merge_waits_for_reauthentication(university, ada, make_client, import_loans):
    import_loans("grace", resource := make_resource())
    university.sign_in(client := make_client(ada), "connect")
    assert not get_loans(ada)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    assert get_loans(ada) == {resource}


def test_loans_imported_after_connecting_reach_account(oidc, ada, import_loans):
    assert "is now in this account" not in connect_account(oidc, ada)
    import_loans("grace", resource := make_resource())
    assert get_loans(ada) == {resource}


def test_account_connected_without_merge_gets_loans_at_next_sign_in(oidc, ada, import_loans):
    ada.socialaccount_set.create(provider="university", uid="8231", extra_data={"userinfo": {"sub": "8231"}})
    import_loans("grace", resource := make_resource())
    assert oidc.sign_in()[0] == ada
    assert get_loans(ada) == {resource}


def test_merge_respects_loans_switch(oidc, ada, import_loans):
    import_loans("grace", resource := make_resource())
    set_use_imported(ada, False)
    connect_account(oidc, ada)
    assert not get_loans(ada)
    set_use_imported(ada, True)
    assert get_loans(ada) == {resource}


def test_merge_moves_groups_but_not_tokens(oidc, ada):
    imported_user = create_imported_user("grace")
    Token.issue(imported_user)
    own_group, shared_group = (create_group(imported_user, name).group for name in ("Own", "Shared"))
    shared_group.memberships.create(person=ada, joined=shared_group.created)
    connect_account(oidc, ada)
    assert set(ada.memberships.values_list("group", "owner")) == {(own_group.pk, True), (shared_group.pk, True)}
    assert not Token.objects.exists()


@pytest.mark.parametrize("changes", [{"unclaimed": False}, {"is_active": False}])
def test_claimed_or_deactivated_account_is_not_merged(oidc, ada, import_loans, changes):
    import_loans("grace", make_resource())
    Person.objects.get(username="grace").update(**changes)
    connect_account(oidc, ada)
    assert not get_loans(ada)
    assert not ada.aliases.exists()


def test_erased_history_is_not_restored_by_connecting(oidc, ada, import_loans):
    import_loans("grace", resource := make_resource())
    erase_history(ada)
    connect_account(oidc, ada)
    import_loans("grace", resource)
    assert not Feedback.objects.exists()


def test_erasure_covers_university_username(oidc, ada, import_loans):
    connect_account(oidc, ada)
    erase_account(ada)
    import_loans("grace", make_resource())
    assert not Person.objects.exists()


def test_university_account_of_other_user_cannot_be_connected(oidc, ada):
    oidc.sign_in()
    assert "connected to another account" in connect_account(oidc, ada)


def test_user_connects_second_protocol(oidc, saml, client):
    user, html = oidc.sign_in(client)
    assert (saml.login_url in html, oidc.login_url in html) == (True, False)
    assert saml.login_url not in saml.sign_in(client, "connect")[1]
    assert saml.sign_in()[0] == user


def load_aliases(user):
    return set(user.aliases.values_list("username", flat=True))


def test_sign_in_deletes_alias_that_provider_no_longer_sends(university, ada, import_loans):
    connect_account(university, ada, username=["Grace", "GH1906"])
    university.sign_in(username=["GH1906", "hopper"])
    assert load_aliases(ada) == {"gh1906", "hopper"}
    import_loans("grace", make_resource())
    assert not get_loans(ada)


@pytest.mark.parametrize("username", [None, "not valid"])
def test_sign_in_without_username_retains_aliases(oidc, ada, username):
    connect_account(oidc, ada)
    assert oidc.sign_in(username=username)[0] == ada
    assert load_aliases(ada) == {"grace"}


def test_sign_in_retains_alias_from_other_provider(oidc, saml, ada):
    connect_account(oidc, ada)
    connect_account(saml, ada, username="gh1906")
    oidc.sign_in()
    assert load_aliases(ada) == {"grace", "gh1906"}


@pytest.mark.parametrize("process", ["login", "connect"])
def test_reassigned_username_moves_to_new_subject(university, ada, bob, import_loans, process):
    connect_account(university, ada)
    import_loans("grace", earlier := make_resource())
    if process == "connect":
        connect_account(university, bob, subject="another")
    user, _ = university.sign_in(subject="another")
    FormerUsername.objects.update(released="2024-03-10")
    for date in ("", "2024-03-01", "2024-03-10"):
        import_loans("GRACE", earlier, date=date)
    import_loans("grace", later := make_resource(), date="2024-03-11")
    assert (get_loans(ada), get_loans(user)) == ({earlier}, {later})


def test_holder_who_regains_alias_gets_its_earlier_loans(oidc, ada, import_loans):
    connect_account(oidc, ada)
    oidc.sign_in(username="hopper")
    oidc.sign_in()
    import_loans("grace", resource := make_resource())
    assert get_loans(ada) == {resource}


def test_refused_sign_in_retains_alias(oidc, saml, ada):
    connect_account(oidc, ada)
    assert saml.sign_in(subject="another")[0].is_anonymous
    assert oidc.sign_in(subject="another", email=ada.email)[0].is_anonymous
    assert load_aliases(ada) == {"grace"}


@pytest.mark.parametrize(("process", "expected"), [("login", None), ("connect", ["login"])])
def test_only_connecting_sends_prompt_login(oidc, ada, make_client, process, expected):
    url = make_client(ada).post(oidc.login_url, {"process": process})["Location"]
    assert parse_qs(urlsplit(url).query).get("prompt") == expected


@pytest.mark.parametrize(("process", "expected"), [("login", "grace"), ("connect", "ada")])
def test_only_connecting_bypasses_saml_session_of_previous_user(saml, ada, client, process, expected):
    with requests.Session() as browser:
        saml.provider.authorize(saml.start_login(Client()), browser)
        saml.configure(subject="another", username="ada")
        client.force_login(ada)
        client.post("/accounts/reauthenticate/", {"password": PASSWORD})
        saml.submit_response(client, *saml.provider.authorize(saml.start_login(client, process), browser))
    assert SocialAccount.objects.get().extra_data["usernames"] == [expected]


def test_migration_discards_only_unused_claims(oidc, ada):
    user, _ = oidc.sign_in()
    ada.socialaccount_set.create(provider="university", uid="7", extra_data={"userinfo": {"birthdate": "1815-12-10"}})
    migration = import_module("accounts.migrations.0010_discard_unused_claims")
    migration.discard_unused_claims(apps, connection.schema_editor())
    assert ada.socialaccount_set.get().extra_data == {}
    assert user.socialaccount_set.get().extra_data["usernames"] == ["grace"]
