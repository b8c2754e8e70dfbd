import csv
import io

import pytest
from django.core.management import call_command

from accounts.librarians import grant_librarian_role
from recommender.merging.merge import merge_resources
from recommender.models.purchases import PurchaseSuggestion
from recommender.privacy.erasure import erase_history
from recommender.privacy.personal_data import export_personal_data
from recommender.purchases import service
from recommender.purchases.arrivals import announce_arrivals
from recommender.purchases.demand import list_suggested_works, set_work_status
from recommender.purchases.service import suggest_purchase
from tests.helpers import make_resource, make_user, run_jobs

API_URL, ADMIN_URL = "/api/v1/purchase-suggestions/", "/admin/recommender/purchasesuggestion/"
ISBN10, ISBN13 = "0306406152", "9780306406157"
BOOK = {"title": "Silent Spring", "authors": "Carson, Rachel"}


@pytest.fixture(autouse=True)
def _disable_text_model(settings):
    settings.TEXT_MODEL = ""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"silent spring" author:carson -birds', {"title": "silent spring", "authors": "carson"}),
        ("0-306-40615-2", {"isbn": ISBN10}),
        ("https://doi.org/10.1000/Bees", {"doi": "10.1000/bees"}),
    ],
)
def test_empty_search_leads_to_prefilled_form(make_client, ada, catalogue, query, expected):
    client = make_client(ada)
    assert 'href="/purchases/?q=' in client.get("/catalogue/", {"q": query}).text
    initial = client.get("/purchases/", {"q": query}).context["form"].initial
    assert {name: value for name, value in initial.items() if value} == expected


def test_page_suggests_once_and_withdraws_with_undo(make_client, ada):
    client = make_client(ada)
    assert "Give a title, an ISBN or a DOI." in client.post("/purchases/", {"title": "?"}).text
    client.post("/purchases/", {"title": "silent  spring"})
    client.post("/purchases/", BOOK | {"isbn": ISBN10})
    suggestion = PurchaseSuggestion.objects.get()
    assert (suggestion.authors, suggestion.isbn) == ("Carson, Rachel", ISBN10)
    assert client.get(f"/purchases/{suggestion.pk}/withdraw/").url == "/purchases/"
    response = client.post(f"/purchases/{suggestion.pk}/withdraw/")
    assert response.context["form"].initial["title"] == "Silent Spring"
    assert not PurchaseSuggestion.objects.exists()


@pytest.mark.parametrize(
    ("body", "field_name"),
    [({}, "title"), ({"isbn": "0306406153"}, "isbn"), ({"doi": "bees"}, "doi"), (BOOK | {"year": 0}, "year")],
)
def test_api_names_the_invalid_field(make_api_client, ada, body, field_name):
    response = make_api_client(ada).post(API_URL, body)
    assert (response.status_code, list(response.json())) == (400, [field_name])


def test_number_of_pending_suggestions_is_limited(make_api_client, ada, monkeypatch):
    monkeypatch.setattr(service, "MAX_PENDING_SUGGESTIONS", 1)
    client = make_api_client(ada)
    assert [client.post(API_URL, {"title": title}).status_code for title in ("Bees", "Bees", "Ants")] == [201, 201, 400]


@pytest.mark.parametrize("body", [BOOK, {"isbn": ISBN10}, {"doi": "10.1000/SS"}])
def test_held_work_needs_confirmation_and_then_waits_for_a_new_resource(make_api_client, make_client, ada, body):
    fields = BOOK | {"isbn": ISBN13, "doi": "10.1000/ss"}
    held, client = make_resource(**fields), make_api_client(ada)
    assert held.get_absolute_url() in make_client(ada).post("/purchases/", body).text
    response = client.post(API_URL, body)
    assert (response.status_code, response.json()["resource"]["id"]) == (409, held.pk)
    assert client.post(API_URL, body | {"despite_match": True}).status_code == 201
    announce_arrivals()
    assert not ada.notices.exists()
    arrival = make_resource(**fields)
    announce_arrivals()
    assert client.get(API_URL).json()["results"][0]["resource"]["id"] == arrival.pk
    merge_resources(held.pk, arrival.pk)
    assert PurchaseSuggestion.objects.get().resource == held


@pytest.mark.parametrize(
    ("suggested", "added", "is_arrival"),
    [
        (BOOK, {"title": "Silent spring: a classic", "authors": "Rachel Carson", "year": 2002}, True),
        (BOOK, BOOK | {"type": "book", "container": "Modern Classics"}, True),
        ({"title": "silent spring"}, BOOK, True),
        ({"isbn": ISBN10}, BOOK | {"isbn": ISBN13}, True),
        ({"doi": "10.1000/ss"}, BOOK | {"doi": "10.1000/ss"}, True),
        (BOOK, BOOK | {"authors": "Lind, Sara"}, False),
        (BOOK | {"year": 2002}, BOOK | {"year": 1962}, False),
        (BOOK, BOOK | {"withdrawn": True}, False),
        (BOOK | {"isbn": ISBN13}, {"title": "Foreword", "type": "chapter", "isbn": ISBN13}, False),
    ],
)
def test_only_the_suggested_work_is_announced_once(ada, suggested, added, is_arrival):
    suggest_purchase(ada, **suggested)
    make_resource(**added)
    announce_arrivals()
    announce_arrivals()
    assert ada.notices.count() == is_arrival
    assert bool(list_suggested_works()) != is_arrival


def test_import_announces_arrival_and_erasure_removes_every_trace(ada, tmp_path):
    suggest_purchase(ada, **BOOK)
    (tmp_path / "new.csv").write_text('id,title,authors\n1,Silent Spring,"Carson, R."\n')
    call_command("import_resources", tmp_path / "new.csv", stdout=io.StringIO(), stderr=io.StringIO())
    run_jobs()
    assert "“Silent Spring”" in ada.notices.get().text
    assert export_personal_data(ada)["purchase_suggestions"][0]["resource_key"] == "1"
    erase_history(ada)
    assert "Silent" not in str(export_personal_data(ada))


def test_restored_resource_is_an_arrival(ada):
    resource = make_resource(**BOOK, withdrawn=True)
    suggest_purchase(ada, **BOOK)
    announce_arrivals()
    resource.withdrawn = False
    resource.save()
    announce_arrivals()
    assert PurchaseSuggestion.objects.get().resource == resource


def test_suggestions_are_grouped_by_work_and_ranked_by_readers(db):
    citations = [
        {"title": "Ecology"},
        {"title": "Ecology", "authors": "Odum, Eugene"},
        {"title": "Ecology", "authors": "Krebs, Charles"},
        {"isbn": ISBN10},
        {"title": "silent spring"},
        {"title": "Silent Spring: Anniversary edition", "authors": "R. Carson"},
        BOOK | {"isbn": ISBN13},
    ]
    for index, citation in enumerate(citations):
        suggest_purchase(make_user(f"reader-{index}"), **citation)
    assert [(work.readers, work.isbn) for work in list_suggested_works()] == [(4, ISBN13), (1, ""), (1, ""), (1, "")]


def test_new_suggestion_reopens_a_declined_work(ada, bob):
    set_work_status(suggest_purchase(ada, **BOOK).pk, "declined")
    assert list_suggested_works()[0].status == "declined"
    suggest_purchase(bob, **BOOK)
    assert [(work.readers, work.status) for work in list_suggested_works()] == [(2, "open")]


def test_new_suggestion_inherits_ordered_status_of_its_work(ada, bob):
    first_suggestion = suggest_purchase(ada, **BOOK)
    set_work_status(first_suggestion.pk, "ordered")
    assert [suggest_purchase(bob, **citation).status for citation in (BOOK, {"title": "Bees"})] == ["ordered", "open"]
    service.withdraw_suggestion(first_suggestion)
    assert {work.title: work.status for work in list_suggested_works()} == {"Silent Spring": "ordered", "Bees": "open"}


def test_librarian_sees_decides_and_exports_without_names(make_client, make_api_client, eve):
    reader, title = make_user("wilhelmina"), '=HYPERLINK("https://example.org")'
    suggestion, client = suggest_purchase(reader, title=title), make_client(grant_librarian_role(eve))
    assert "1 reader<" in (page := client.get(ADMIN_URL).text)
    client.post(ADMIN_URL, {"work": suggestion.pk, "status": "ordered"})
    assert "Ordered" in make_client(reader).get("/purchases/").text
    download = client.get(ADMIN_URL, {"export": "csv"}).content.decode("utf-8-sig")
    row = next(csv.DictReader(io.StringIO(download)))
    assert (row["readers"], row["title"], row["status"]) == ("1", f"'{title}", "ordered")
    response = make_api_client(eve).get("/api/v1/what-to-buy/")
    assert response.json()["results"][0]["title"] == title
    assert "wilhelmina" not in page + download + response.text
