import html
import re
from urllib.parse import parse_qs

import pytest
from django.urls import reverse

from recommender.feedback import save_feedback
from recommender.models.feedback import Feedback
from tests.helpers import make_resource
from tests.recommender.views.helpers import get_recommended_titles


def find_link(response, label):
    """Return the URL of the link in `response` whose text is `label`."""
    return response.request["PATH_INFO"] + html.unescape(re.search(rf'href="([^"]*)"[^>]*>{label}<', response.text)[1])


def press_button(client, response, label):
    """Post the form in `response` that has the button `label`, and assert that its URL names no resource."""
    form = next(form for form in re.findall("<form.*?</form>", response.text, re.DOTALL) if f">{label}<" in form)
    action = re.search(rf'formaction="([^"]*)">{label}<', form) or re.search(' action="([^"]*)"', form)
    query = html.unescape(action[1])
    assert parse_qs(query.removeprefix("?")).keys() <= {"show", "export"}
    return client.post(response.request["PATH_INFO"] + query, dict(re.findall(r'name="(\w+)" value="([^"]*)"', form)))


def get_exported_titles(client, response):
    return re.findall(r"TI  - (.*)\r", press_button(client, response, "RIS").text)


@pytest.mark.parametrize("url", ["/", "/library/", "/catalogue/"])
def test_list_page_exports_citations(law_reader_client, url):
    assert b" law" in law_reader_client.get(url, {"export": "ris"}).getvalue()
    assert law_reader_client.get(url, {"export": "exe"}).status_code == 404


@pytest.mark.parametrize("url_name", ["home", "neighbouring", "similar"])
def test_export_has_displayed_entries_after_feedback(law_reader_client, ada, catalogue, url_name):
    for subject in ("Forensic", "Regulatory", "Industrial"):
        make_resource(f"{subject} chemistry and law", {"chemistry": 4, "law": 3})
    response = law_reader_client.get(reverse(url_name, args=[catalogue["law"][0].pk] if url_name == "similar" else []))
    for recommendation in response.context["recommendations"][:2]:
        save_feedback(ada, recommendation.resource, saved=True)
    assert get_exported_titles(law_reader_client, response) == get_recommended_titles(response) != []


def test_show_more_retains_displayed_entries_after_feedback(law_reader_client, ada):
    for number in range(40):
        make_resource(f"Contract law, part {number}", {"law": 4}, authors=f"Author{'abcdefg'[number % 7]}{number}, A.")
    first_page = law_reader_client.get("/")
    first_entries = first_page.context["recommendations"]
    save_feedback(ada, first_entries[0].resource, saved=True)
    save_feedback(ada, first_entries[5].resource, dismissed=True)
    extended_page = press_button(law_reader_client, first_page, "Show more")
    titles = get_recommended_titles(extended_page)
    assert (titles[:12], len(set(titles))) == (get_recommended_titles(first_page), 36)
    assert extended_page.context["recommendations"][0].reason == first_entries[0].reason
    assert get_exported_titles(law_reader_client, extended_page) == titles


@pytest.mark.parametrize("shown", ["x", "1--2", "9" * 19, "-".join(["1"] * 101)])
def test_malformed_shown_field_returns_404(law_reader_client, shown):
    assert law_reader_client.post("/", {"shown": shown}).status_code == 404


def test_next_shelf_page_skips_nothing_after_removals(make_client, ada):
    client, rows = make_client(ada), [Feedback(person=ada, resource=make_resource(), saved=True) for _ in range(41)]
    Feedback.objects.bulk_create(rows)
    ada.feedback.update(changed=rows[0].changed)
    response, listed_rows = client.get("/library/"), []
    for _ in range(2):
        listed_rows += response.context["page"]
        ada.feedback.filter(pk__in=[row.pk for row in listed_rows[-2:]]).update(saved=False)
        response = client.get(find_link(response, "Next"))
    assert [*listed_rows, *response.context["page"]] == rows[::-1]
    assert "Page 3 of 3" in response.text


@pytest.mark.parametrize("cursor", ["x", "1_2020-01-01", "1_0001-01-01T00:00+23:00", f"{10**30}_2020-01-01T00:00Z"])
def test_invalid_shelf_cursor_falls_back_to_offset(law_reader_client, cursor):
    assert "Contract law" in law_reader_client.get("/library/", {"page": 2, "after": cursor}).text
