"""A form that is posted repeatedly takes effect once."""

import re
from datetime import timedelta
from html.parser import HTMLParser
from urllib.parse import urljoin

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils import timezone

from accounts.models.groups import Group
from accounts.models.people import Person
from bookwheel.models import Submission
from bookwheel.submissions import store, tasks
from jobs.models import Job
from tests.bookwheel.access_matrix import build_requests
from tests.bookwheel.sample_site import build_sample_site
from tests.bookwheel.test_access import make_role_client, resolve_route, rollback_changes
from tests.helpers import PASSWORD, execute_job, make_resource, run_jobs, sign_in_browser

TOKEN_FIELD = "csrfmiddlewaretoken"
WRITE_STATEMENT = re.compile("INSERT|UPDATE|DELETE")
POST_FORM = re.compile(r'<form\b[^>]*(?:method="post"|hx-post).*?</form>', re.DOTALL | re.IGNORECASE)


class FormParser(HTMLParser):
    """Collects `(action, values)` for each button of each POST form. Empty text fields get `values_by_name`."""

    def __init__(self, url, html, values_by_name):
        super().__init__()
        self.url, self.values_by_name, self.submissions = url, values_by_name, []
        self.action, self.values, self.buttons, self.select_name = None, {}, [], ""
        self.feed(html)

    def handle_starttag(self, tag, attribute_pairs):
        attributes = {name: value or "" for name, value in attribute_pairs}
        name, value, kind = attributes.get("name"), attributes.get("value", ""), attributes.get("type", "")
        if tag == "form":
            is_post = attributes.get("method") == "post"
            self.action = urljoin(self.url, attributes.get("action", "")) if is_post else None
            self.values, self.buttons = {}, []
        elif kind == "submit" or (tag == "button" and not kind):
            action = urljoin(self.url, attributes["formaction"]) if "formaction" in attributes else None
            self.buttons.append((action, {name: value} if name else {}))
        elif tag == "select":
            self.select_name = name
        elif tag == "option" and (not self.values.get(self.select_name) or "selected" in attributes):
            self.values[self.select_name] = value
        elif name and kind in ("checkbox", "radio"):
            self.values.setdefault(name, value or "on")
        elif name and tag in ("input", "textarea") and kind != "file":
            default = "Maritime law" if "required" in attributes or name == "title" else ""
            self.values[name] = value or self.values_by_name.get(name, default)

    def handle_endtag(self, tag):
        if tag == "form" and self.action:
            self.submissions += [(action or self.action, self.values | button) for action, button in self.buttons]


def fetch_token(client, url="/account/"):
    return {TOKEN_FIELD: re.search(rf'name="{TOKEN_FIELD}" value="(\w+)"', client.get(url).text)[1]}


def copy_client(client):
    """Return a client with the cookies that `client` has now: a browser that aborts the next response."""
    duplicate = Client(enforce_csrf_checks=True, raise_request_exception=False)
    duplicate.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    return duplicate


def summarize_response(response):
    cookies = {name: cookie.value for name, cookie in response.cookies.items()}
    return response.status_code, response.get("Location"), response.content, cookies


def discover_submissions(sample_site, role, client):
    """Return a submission for each distinct button on the pages of `role`, and each POST in the access matrix."""
    values_by_name = dict.fromkeys(("password", "oldpassword"), PASSWORD) | {
        "login": "the-owner",
        "username": f"the-{role}",
        "usernames": "the-outsider",
        "email": "new@example.org",
        **dict.fromkeys(("password1", "password2"), "another long passphrase"),
    }
    cases = [
        case
        for case in build_requests(sample_site.placeholders)
        if role in (case.roles or ())
        and not case.url.startswith("/api/")
        and case.url.startswith("/admin/") == (role == "librarian")
    ]
    token = fetch_token(client, "/accounts/login/" if role == "anonymous" else "/account/")
    submissions = [(case.url, case.body | token) for case in cases if case.method == "POST"]
    for case in cases:
        if case.method == "GET" and (response := case.send_with(client)).get("Content-Type", "").startswith("text/h"):
            submissions += FormParser(case.url, response.text, values_by_name).submissions
    return {(resolve_route(url), *sorted(values)): (url, values) for url, values in submissions}.values()


@pytest.fixture
def browser_client(ada):
    """A client with CSRF checks in which `ada` has just signed in."""
    client = Client(enforce_csrf_checks=True)
    client.post("/accounts/login/", {"login": "ada", "password": PASSWORD} | fetch_token(client, "/accounts/login/"))
    return client


def test_every_post_form_in_the_templates_has_a_token(settings):
    forms = [
        (path.name, form)
        for path in (settings.ASSETS_DIR / "templates").rglob("*.html")
        for form in POST_FORM.findall(path.read_text())
    ]
    assert len(forms) > 60
    # Mail programs post this form without cookies (RFC 8058). It is idempotent.
    assert [name for name, form in forms if "{% csrf_token %}" not in form] == ["unsubscribe.html"]


@pytest.mark.parametrize(("role", "min_count"), [("anonymous", 3), ("owner", 40), ("librarian", 25)])
def test_repeat_of_every_form_writes_nothing_and_gets_the_first_response(db, settings, mailoutbox, role, min_count):
    sample_site, accepted_count = build_sample_site(settings), 0
    role_client = make_role_client(sample_site, role)
    for url, values in discover_submissions(sample_site, role, role_client):
        if getattr(resolve(url.partition("?")[0]).func, "csrf_exempt", False):
            continue
        client, aborting_client = copy_client(role_client), copy_client(role_client)
        with rollback_changes(client):
            first_response = client.post(url, values)
            assert first_response.status_code < 500, url
            if first_response.status_code >= 400 or "Content-Disposition" in first_response:
                continue
            accepted_count, mail_count = accepted_count + (first_response.status_code == 302), len(mailoutbox)
            with CaptureQueriesContext(connection) as queries:
                for repeat in (client.post(url, values), aborting_client.post(url, values)):
                    assert summarize_response(repeat) == summarize_response(first_response), url
            assert not [query for query in queries if WRITE_STATEMENT.match(query["sql"])], url
            assert len(mailoutbox) == mail_count, url
    assert accepted_count >= min_count


def test_form_can_be_corrected_sent_with_other_values_and_sent_from_a_new_page(browser_client):
    token = fetch_token(browser_client)
    assert browser_client.post("/groups/", {"name": "A", "usernames": "nobody"} | token).status_code == 200
    for values in ({"name": "A"} | token, {"name": "B"} | token, {"name": "B"} | token):
        assert browser_client.post("/groups/", values).status_code == 302
    browser_client.post("/groups/", {"name": "B"} | fetch_token(browser_client))
    assert sorted(Group.objects.values_list("name", flat=True)) == ["A", "B", "B"]


def test_toggle_follows_every_press(browser_client, ada):
    url, token = f"/feedback/{make_resource().pk}/", fetch_token(browser_client)
    for is_saved in (True, False, True, True, False):
        browser_client.post(url, {"saved": str(is_saved).lower()} | token, headers={"HX-Request": "true"})
        assert ada.feedback.get().saved == is_saved


def test_uploads_are_compared_by_content(browser_client, ada, settings):
    settings.TEXT_MODEL, token = "", fetch_token(browser_client)
    for title in ("Tides", "Tides", "Waves"):
        file = SimpleUploadedFile("mine.csv", f"title\n{title}\n".encode())
        assert browser_client.post("/my-library/bring/", {"file": file} | token).status_code == 302
        run_jobs()
    assert (Job.objects.filter(name="recommender.read_own_library").count(), ada.topics.count()) == (2, 2)


def test_browser_that_aborts_the_first_sign_in_is_signed_in_by_the_repeat(ada):
    client = Client(enforce_csrf_checks=True)
    values = {"login": "ada", "password": PASSWORD} | fetch_token(client, "/accounts/login/")
    first_cookie = copy_client(client).post("/accounts/login/", values).cookies["sessionid"]
    assert client.post("/accounts/login/", values).cookies["sessionid"].output() == first_cookie.output()
    assert client.get("/account/").status_code == 200


@pytest.mark.parametrize("event", ["sign-out", "deactivation", "another browser"])
def test_api_token_is_shown_again_only_to_the_same_valid_session(browser_client, ada, event):
    url, values = "/account/tokens/new/", {"name": "Script"} | fetch_token(browser_client)
    assert "reauthenticate" in browser_client.post(url, values)["Location"]
    browser_client.post("/accounts/reauthenticate/", {"password": PASSWORD} | fetch_token(browser_client))
    secret = re.search(r"bw_[\w-]+", browser_client.post(url, values).text)[0]
    assert secret in browser_client.post(url, values).text
    client = copy_client(browser_client)
    if event == "sign-out":
        browser_client.post("/accounts/logout/", fetch_token(browser_client))
    elif event == "deactivation":
        Person.objects.update(is_active=False)
    else:
        client.cookies["csrftoken"] = "a" * 32
    assert (client.post(url, values)["Location"], ada.tokens.count()) == ("/", 1)


def test_stored_rows_are_opaque_and_expire(browser_client):
    token, resource = fetch_token(browser_client), make_resource()
    browser_client.post("/accounts/reauthenticate/", {"password": PASSWORD} | token)
    token = fetch_token(browser_client)
    assert "bw_" in browser_client.post("/account/tokens/new/", {"name": "Script"} | token).text
    browser_client.post(f"/ratings/{resource.pk}/", {"rating": 5} | token)
    rows = list(Submission.objects.values_list("digest", "form_digest", "outcome"))
    assert (len(rows), len({len(outcome) for *_digests, outcome in rows})) == (4, 1)
    stored_text = repr([(*digests, bytes(outcome)) for *digests, outcome in rows])
    assert not re.search(f"bw_.{{43}}|/catalogue/|sessionid|{token[TOKEN_FIELD]}", stored_text)
    Submission.objects.exclude(pk=rows[0][0]).update(created=timezone.now() - timedelta(hours=24))
    execute_job(tasks.delete_expired_submissions.enqueue())
    assert Submission.objects.get().pk == rows[0][0]


def test_forged_request_is_rejected_and_stores_nothing(browser_client):
    Submission.objects.all().delete()
    assert browser_client.post("/groups/", {"name": "A", TOKEN_FIELD: "a" * 64}).status_code == 403
    assert not Submission.objects.exists()


def test_repeat_after_a_server_error_is_processed(browser_client, monkeypatch):
    client, values = copy_client(browser_client), {"name": "A"} | fetch_token(browser_client)
    with monkeypatch.context() as patcher:
        patcher.setattr("accounts.groups.create_group", None)
        assert client.post("/groups/", values).status_code == 500
    assert (client.post("/groups/", values).status_code, Group.objects.count()) == (302, 1)


def test_repeat_of_an_unfinished_request_is_not_processed(browser_client, monkeypatch):
    values = {"name": "A"} | fetch_token(browser_client)
    browser_client.post("/groups/", values)
    Submission.objects.update(outcome=None)
    monkeypatch.setattr(store, "WAIT_TIMEOUT_SECONDS", 0.1)
    response = browser_client.post("/groups/", values)
    assert (response.status_code, "Already sent" in response.text, Group.objects.count()) == (409, True, 1)


def test_two_api_calls_make_two_rounds(browser_client, ada, catalogue):
    headers = {"X-CSRFToken": fetch_token(browser_client)[TOKEN_FIELD]}
    for _ in range(2):
        browser_client.post("/api/v1/comparisons/", {}, content_type="application/json", headers=headers)
    assert ada.comparisons.count() == 2


def test_double_click_and_reload_in_a_browser(live_server, page, ada):
    sign_in_browser(page, live_server.url, ada)
    page.goto(f"{live_server.url}/account/tokens/new/")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.fill("[name=name]", "Script")
    # The first click's request arrives, and the browser discards its response.
    page.evaluate(
        "form => fetch('', {method: 'POST', body: new FormData(form)})", page.query_selector("main form.panel")
    )
    page.click("text=Make the token")
    secret = page.input_value("#secret")
    page.reload()
    assert (page.input_value("#secret"), ada.tokens.count()) == (secret, 1)
