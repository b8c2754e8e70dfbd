import pytest
from django.test import Client
from django.urls import reverse

from library.models.imports import UnnamedSource
from recommender.feedback import save_feedback
from recommender.ranking import training
from recommender.usage.events import event_buffer
from tests.helpers import make_resource


@pytest.fixture
def visitor(db, settings):
    settings.PUBLIC_CATALOGUE, settings.TEXT_MODEL = True, ""
    return Client()


def list_public_urls(resource):
    return ["/catalogue/?q=law", resource.get_absolute_url(), f"{resource.get_absolute_url()}similar/"]


def is_login_redirect(response):
    return response.get("Location", "").startswith("/accounts/login/?next=")


def test_catalogue_is_closed_by_default(client, catalogue):
    assert all(is_login_redirect(client.get(url)) for url in list_public_urls(catalogue["law"][0]))


def test_visitor_pages_are_independent_of_one_users_feedback(visitor, ada, catalogue):
    UnnamedSource.objects.create(record_url="https://opac.example/{key}")
    training.train_model()
    urls = list_public_urls(catalogue["law"][0])
    pages = [visitor.get(url).text for url in urls]
    assert all('href="https://opac.example/key-' in page and 'method="post"' not in page for page in pages)
    for resource in (catalogue["law"][0], catalogue["chemistry"][0], catalogue["law"][5]):
        save_feedback(ada, resource, saved=True, rating=5)
    training.train_model()
    assert [visitor.get(url).text for url in urls] == pages
    assert not visitor.cookies
    assert not event_buffer.take_events()


def test_other_pages_bulk_export_and_withdrawn_resources_need_a_sign_in(visitor, catalogue):
    withdrawn_url = make_resource(withdrawn=True).get_absolute_url()
    urls = ["/", "/start/", "/purchases/", "/catalogue/?export=ris"]
    urls += [withdrawn_url + suffix for suffix in ("", "?export=ris", "similar/", "get/")]
    assert [url for url in urls if not is_login_redirect(visitor.get(url))] == []
    assert visitor.get("/api/v1/resources/").status_code == 401
    assert visitor.get(catalogue["law"][0].get_absolute_url(), {"export": "ris"}).status_code == 200


def test_list_export_ignores_resource_ids_from_visitor(visitor, make_client, ada, catalogue):
    withdrawn, unrelated = make_resource("Zebra stripes", withdrawn=True), make_resource("Volcano hazards")
    url = f"{catalogue['law'][0].get_absolute_url()}similar/?export=ris"
    data = {"shown": f"{withdrawn.pk}-{unrelated.pk}"}
    titles = (withdrawn.title, unrelated.title, catalogue["law"][1].title)
    visitor_export, user_export = (client.post(url, data).text for client in (visitor, make_client(ada)))
    assert [title in visitor_export for title in titles] == [False, False, True]
    assert [title in user_export for title in titles] == [True, True, False]


def test_names_are_escaped_and_link_to_their_works_only_for_users(visitor, make_client, ada):
    url = make_resource(authors="Quill, Imogen", editors="Reed & <b>Co</b>").get_absolute_url()
    visitor_page, user_page = visitor.get(url).text, make_client(ada).get(url).text
    assert "<dd>Quill, Imogen</dd>" in visitor_page
    assert "<dd>Reed &amp; &lt;b&gt;Co&lt;/b&gt;</dd>" in visitor_page
    assert reverse("author") not in visitor_page
    assert f'<dd><a href="{reverse("author")}?' in user_page


@pytest.mark.parametrize(
    ("address", "same_client", "other_client"),
    [
        ("192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"),
        ("2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"),
    ],
)
def test_rate_limit_applies_per_address_and_not_to_users(
    visitor, make_client, ada, settings, address, same_client, other_client
):
    settings.VISITOR_RATE = "2/hour"
    responses = [visitor.get("/catalogue/", REMOTE_ADDR=name) for name in (address, address, same_client, other_client)]
    assert [response.status_code for response in responses] == [200, 200, 429, 200]
    assert int(responses[2]["Retry-After"]) > 0
    assert make_client(ada).get("/catalogue/", REMOTE_ADDR=address).status_code == 200
