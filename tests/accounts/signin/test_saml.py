import socket
from base64 import b64decode, b64encode

import pytest
import requests
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from accounts.models.people import Person
from tests.accounts.signin.saml_provider import TIMEOUT_SECONDS

pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")
ACS_URL = "/accounts/saml/university/acs/"
UNENCRYPTED = {"assertion.encryption": False}


def assert_rejected(result):
    user, html = result
    assert user.is_anonymous
    assert "Signing in did not work" in html


def test_browser_sign_in_works_across_sites(saml, live_server, page):
    """The provider is on 127.0.0.1 and the site on localhost, so the response's POST carries no session cookie."""
    metadata = requests.get(f"{live_server}/accounts/saml/university/metadata/", timeout=TIMEOUT_SECONDS)
    saml.provider.register_service(metadata.content)
    page.goto(f"{live_server}/account/")
    page.get_by_role("button", name="Sign in with your university account").click()
    page.wait_for_url(f"{live_server}/account/")
    assert "grace@uni.example" in page.inner_text("main")


def test_sign_in_behind_tls_proxy(saml, settings):
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    client = Client(headers={"X-Forwarded-Proto": "https", "Host": "localhost"})
    saml.provider.register_service(client.get("/accounts/saml/university/metadata/").content)
    action, fields = saml.provider.authorize(saml.start_login(client))
    assert action == f"https://localhost{ACS_URL}"
    assert saml.submit_response(client, action, fields)[0].is_authenticated


def test_metadata_enables_encryption_and_never_expires(saml, client):
    assert "validUntil" not in client.get("/accounts/saml/university/metadata/").text
    _, fields = saml.provider.authorize(saml.start_login(client))
    assert b"EncryptedAssertion" in b64decode(fields["SAMLResponse"])


@pytest.mark.parametrize(
    "options",
    [UNENCRYPTED, {"saml20.sign.response": False}, {"saml20.sign.assertion": False}, {"authproc": {}}],
    ids=["unencrypted", "signed assertion only", "signed response only", "basic attribute names"],
)
def test_provider_variants(saml, options):
    user, _ = saml.sign_in(options=options)
    assert (user.username, user.email) == ("grace", "grace@uni.example")


def test_metadata_file(saml, set_variables, tmp_path):
    (tmp_path / "idp.xml").write_bytes(requests.get(saml.provider.metadata_url, timeout=TIMEOUT_SECONDS).content)
    set_variables(SAML_IDP_METADATA=tmp_path / "idp.xml")
    assert saml.sign_in()[0].is_authenticated


@pytest.mark.parametrize(
    "attributes",
    [
        {"eduPersonPrincipalName": "grace@uni.example", "options": {"userid.attribute": "absent"}},
        {"options": {"userid.attribute": "uid", "authproc": {}}},
        {
            "options": {
                "attributeencodings": {"eduPersonTargetedID": "raw"},
                "authproc": {1: {"class": "core:TargetedID", "attributename": "uid", "nameId": True}},
            }
        },
    ],
    ids=["eduPersonPrincipalName", "persistent NameID", "eduPersonTargetedID"],
)
def test_other_permanent_identifiers(saml, attributes):
    user, _ = saml.sign_in(subject=None, **attributes)
    assert user.is_authenticated
    assert saml.sign_in(subject=None, **attributes)[0] == user


def test_principal_name_does_not_match_equal_subject_id_of_other_user(saml):
    attributes = {"eduPersonPrincipalName": "grace@uni.example", "options": {"userid.attribute": "absent"}}
    user, _ = saml.sign_in(subject=None, **attributes)
    assert saml.sign_in(subject="grace@uni.example", **attributes)[0] == user
    new_holder, _ = saml.sign_in(subject="9000", username="gmurray", email="gm@uni.example", **attributes)
    assert new_holder.username == "gmurray"


def test_better_identifier_replaces_stored_one(saml):
    attributes = {"eduPersonPrincipalName": "grace@uni.example", "options": {"userid.attribute": "absent"}}
    user, _ = saml.sign_in(subject=None, **attributes)
    assert saml.sign_in(subject="8231", **attributes)[0] == user
    assert user.socialaccount_set.get().uid == "8231"


def test_subject_attribute_setting_takes_precedence(saml, set_variables):
    set_variables(SAML_SUBJECT_ATTRIBUTE="uid")
    assert saml.sign_in()[0].socialaccount_set.get().uid == "grace"


def test_transient_name_id_is_not_an_identity(saml, caplog):
    assert_rejected(saml.sign_in(subject=None))
    assert "no permanent identifier" in caplog.text


def test_mail_counts_only_at_trusted_domains(saml, set_variables):
    set_variables(SAML_USERNAME_ATTRIBUTE="mail")
    assert saml.sign_in(email="grace@elsewhere.example")[0].is_anonymous
    assert saml.sign_in()[0].username == "grace@uni.example"


@pytest.mark.parametrize(
    "options",
    [
        {"saml20.sign.response": False, "saml20.sign.assertion": False},
        {"privatekey": "other.key", "certificate": "other.crt"},
    ],
    ids=["unsigned", "unknown key"],
)
def test_response_needs_trusted_signature(saml, client, options):
    request_url = saml.start_login(client)  # This caches the metadata with the trusted key.
    saml.configure(options=options)
    assert_rejected(saml.submit_response(client, *saml.provider.authorize(request_url)))


def test_modified_response_is_rejected(saml, client):
    saml.configure(options=UNENCRYPTED)
    action, fields = saml.provider.authorize(saml.start_login(client))
    modified_response = b64encode(b64decode(fields["SAMLResponse"]).replace(b">grace<", b">ada<")).decode()
    assert_rejected(saml.submit_response(client, action, {"SAMLResponse": modified_response}))


def test_response_works_once_and_only_in_requesting_session(saml, client):
    form = saml.provider.authorize(saml.start_login(client))
    assert_rejected(saml.submit_response(Client(), *form))
    assert saml.submit_response(client, *form)[0].is_authenticated
    client.post("/accounts/logout/")
    assert_rejected(saml.submit_response(client, *form))


def test_unsolicited_response_is_rejected(saml, client):
    url = f"{saml.provider.url}/saml2/idp/SSOService.php?spentityid=http://localhost/accounts/saml/university/metadata/"
    assert_rejected(saml.submit_response(client, *saml.provider.authorize(url)))


@pytest.mark.parametrize("fields", [{}, {"SAMLResponse": "é"}, {"SAMLResponse": b64encode(b"<not xml").decode()}])
def test_malformed_response_shows_error_page(saml, client, fields):
    assert_rejected(saml.submit_response(client, ACS_URL, fields))
    assert not Person.objects.exists()


def test_stored_response_omits_environment(saml, client):
    client.post(ACS_URL, {"SAMLResponse": "response"}, DATABASE_URL="postgres://secret")
    stored_request = Session.objects.get().get_decoded()["request"]
    assert ("response" in stored_request, "secret" in stored_request) == (True, False)


def test_sign_out_at_provider_ends_session(saml, client):
    with requests.Session() as session:
        assert saml.submit_response(client, *saml.provider.authorize(saml.start_login(client), session))[0].pk
        url = f"{saml.provider.url}/saml2/idp/SingleLogoutService.php?ReturnTo={saml.provider.url}/"
        while url.startswith(saml.provider.url):
            url = session.get(url, allow_redirects=False, timeout=TIMEOUT_SECONDS).headers["Location"]
    assert client.get(url, HTTP_HOST="localhost")["Location"].startswith(saml.provider.url)
    assert get_user(client).is_anonymous


def test_unreachable_provider_returns_503(saml, set_variables, client):
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        set_variables(SAML_IDP_METADATA=f"http://127.0.0.1:{non_listening_socket.getsockname()[1]}/")
        response = client.post(saml.login_url, HTTP_HOST="localhost")
    assert (response.status_code, "is not answering" in response.text) == (503, True)


def test_wrong_entity_id_is_logged(saml, set_variables, client, caplog):
    set_variables(SAML_IDP_ENTITY_ID="urn:other")
    assert "Signing in did not work" in client.post(saml.login_url, HTTP_HOST="localhost").text
    assert "BOOKWHEEL_SAML_IDP_ENTITY_ID" in caplog.text


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SAML_IDP_METADATA", "http://idp.uni.example/metadata"),
        ("SAML_IDP_ENTITY_ID", ""),
        ("SAML_CERTIFICATE", "missing.crt"),
        ("SAML_KEY", "/dev/null"),
    ],
)
def test_invalid_setting_is_named(saml, set_variables, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"BOOKWHEEL_{name}"):
        set_variables(**{name: value})
