import csv
import re
from collections import Counter
from datetime import timedelta

import pytest
from django.contrib.auth import authenticate
from django.utils import timezone

from accounts.models.people import Person
from bookwheel.demo.service import CATALOGUE_PATH, derive_password, populate_demo
from library.disciplines import SLUGS
from library.models.resources import Resource
from recommender.models.contexts import Context
from recommender.models.feedback import Feedback
from recommender.privacy.erasure import erase_account
from recommender.reading_lists import entries, lists
from tests.helpers import run_jobs


@pytest.fixture
def sign_in_instructions(db, settings):
    settings.TEXT_MODEL = ""
    settings.PASSWORD_HASHERS = [*settings.PASSWORD_HASHERS, "django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    instructions = populate_demo()
    run_jobs()
    return instructions


def test_catalogue_covers_all_disciplines_without_fake_identifiers(sign_in_instructions):
    with CATALOGUE_PATH.open(encoding="utf-8") as file:
        assert Resource.objects.count() == len(list(csv.DictReader(file))) == 250
    assert Counter(Resource.objects.values_list("discipline", flat=True)) == dict.fromkeys(SLUGS, 10)
    assert not Resource.objects.exclude(doi="", isbn="").exists()
    assert not Resource.objects.filter(abstract="").exists()


def test_printed_passwords_are_valid_and_derived_from_secret_key(sign_in_instructions, settings):
    passwords = dict(re.findall(r"(\w+) +with +(\S+)", sign_in_instructions))
    assert not authenticate(username="researcher", password=passwords["researcher"]).is_staff
    assert authenticate(username="librarian", password=passwords["librarian"]).is_staff
    assert sum(user.has_usable_password() for user in Person.objects.all()) == 2
    settings.SECRET_KEY = "another installation's"
    assert derive_password("researcher") != passwords["researcher"]


def test_every_context_fills_a_list_in_later_years_too(sign_in_instructions, monkeypatch):
    owner = Person.objects.get(username="researcher").memberships.get(owner=True)
    for context in Context.objects.all():
        reading_list = lists.request_list(owner, context=context)
        run_jobs()
        assert entries.get_listed_entries(reading_list).count() == 10, context
    later_time = timezone.now() + timedelta(days=3650)
    monkeypatch.setattr(timezone, "now", lambda: later_time)
    populate_demo()
    assert Resource.objects.filter(Context.objects.get(slug="keeping-up").build_filter()).count() >= 10


def test_populate_demo_creates_only_missing_data(sign_in_instructions):
    counts = Person.objects.count(), Feedback.objects.count()
    assert populate_demo() == sign_in_instructions
    erase_account(Person.objects.get(username="researcher"))
    populate_demo()
    run_jobs()
    assert (Person.objects.count(), Feedback.objects.count()) == counts


def test_demo_researcher_has_data_on_every_page(sign_in_instructions, make_api_client, make_client):
    researcher = Person.objects.get(username="researcher")
    client = make_api_client(researcher)
    for endpoint in ("recommendations", "comparisons", "feedback", "collaborators", "groups", "notices"):
        assert client.get(f"/api/v1/{endpoint}/").json()["results"], endpoint
    arrivals = client.get("/api/v1/recommendations/new/").json()
    assert arrivals["published"] + arrivals["catalogued"]
    assert len(client.get("/api/v1/interests/").json()["results"]) > 1
    assert (
        "Coming up" in make_client(researcher).get(researcher.memberships.get(owner=True).group.get_absolute_url()).text
    )


def test_related_works_link_to_sample_catalogue_at_current_address(sign_in_instructions, client, settings):
    settings.DEMO, settings.SITE_URL, settings.WIDGET_ORIGINS = True, "http://testserver", ["http://testserver"]
    populate_demo()
    key = re.search(r'<bookwheel-related data-key="(.+?)"', client.get("/demo/catalogue/").text)[1]
    result = client.get("/api/v1/related/", {"key": key}).json()["results"][0]
    assert result["url"].startswith("http://testserver/demo/catalogue/?key=")
    assert f'data-key="{result["resource"]["key"]}"' in client.get(result["url"]).text
