"""Usage events from requests and imports."""

import io
import re
from datetime import timedelta

import pytest
import requests
from django.core.management import call_command
from django.db import connection
from django.db.models import Sum
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bookwheel.processes import fetch_health_status
from library.models.imports import UnnamedSource
from recommender.feedback import save_feedback, set_use_imported
from recommender.models.feedback import Feedback
from recommender.models.usage import EventDigest, ReaderActivity, RecommendedSave, Surface, UsageTotal
from recommender.privacy.erasure import erase_history
from recommender.privacy.personal_data import export_personal_data
from recommender.ranking import training
from recommender.usage.flushing import flush_events
from recommender.usage.tasks import update_usage
from tests.helpers import execute_job, wait_until
from tests.services import find_free_port


def get_counts(metric):
    flush_events()
    return dict(UsageTotal.objects.filter(metric=metric).values_list("surface").annotate(Sum("count")))


@pytest.fixture
def import_loan(tmp_path):
    def run_import(user, resource, day_offset):
        day = "" if day_offset is None else timezone.localdate() + timedelta(days=day_offset)
        (tmp_path / "loans.csv").write_text(f"user,resource,date\n{user.username},{resource.key},{day}\n")
        call_command("import_feedback", tmp_path / "loans.csv", stdout=io.StringIO(), stderr=io.StringIO())
        assert execute_job(update_usage.enqueue()).status == "done"

    return run_import


def test_list_is_counted_as_shown_and_opened_once_without_writes(make_client, ada, catalogue, settings):
    settings.TEXT_MODEL = ""
    UnnamedSource.objects.create(record_url="https://opac.example/{key}")
    save_feedback(ada, catalogue["law"][0], saved=True)
    training.train_model()
    client = make_client(ada)
    links = re.findall(r'href="(/catalogue/\d+/)\?via=list"', client.get("/").text)
    with CaptureQueriesContext(connection) as queries:
        assert f'href="{links[1]}get/?via=list"' in client.get("/").text
        for url in (links[0], links[0], f"{links[0]}get/"):
            client.get(url, {"via": "list"})
        assert client.get(f"{links[1]}get/?via=list")["Location"].startswith("https://opac.example/key-")
    assert all(query["sql"].lstrip("( ").startswith("SELECT") for query in queries)
    client.get(links[2])
    client.get(links[2], {"via": "nothing"})
    client.get(links[2], {"via": "widget"})
    client.get(links[2], {"via": "list"}, headers={"Sec-Purpose": "prefetch"})
    client.get("/?export=ris")
    assert (get_counts("shown"), get_counts("opened")) == ({"list": len(links)}, {"list": 2})


def test_save_counts_once_for_its_surface(
    make_client, make_api_client, ada, catalogue, django_capture_on_commit_callbacks
):
    client, (first, second, third, *_) = make_client(ada), catalogue["law"]
    assert 'name="via" value="digest"' in client.get(first.get_absolute_url(), {"via": "digest"}).text
    with django_capture_on_commit_callbacks(execute=True):
        for is_saved, surface in (("true", "digest"), ("false", "digest"), ("true", "list")):
            client.post(f"/feedback/{first.pk}/", {"saved": is_saved, "via": surface})
        client.post(f"/feedback/{second.pk}/", {"saved": "true"})
        make_api_client(ada).put(f"/api/v1/feedback/{third.pk}/", {"saved": True, "via": "group"})
    assert get_counts("saved") == {"digest": 1, "group": 1}


@pytest.mark.parametrize(
    ("earlier_offsets", "later_offsets", "expected"),
    [
        ([], [-5], 1),
        ([], [-10], 1),
        ([], [None], 1),
        ([], [-11], 0),
        ([-20], [-20], 0),
        ([None], [None], 0),
        ([-20], [-5, -5, 0], 1),
    ],
)
def test_only_a_loan_after_the_save_counts(ada, catalogue, import_loan, earlier_offsets, later_offsets, expected):
    resource = catalogue["law"][0]
    for day_offset in earlier_offsets:
        import_loan(ada, resource, day_offset)
    save_feedback(ada, resource, via=Surface.LIST, saved=True)
    RecommendedSave.objects.update(date=timezone.localdate() - timedelta(days=10))
    for day_offset in later_offsets:
        import_loan(ada, resource, day_offset)
    assert get_counts("borrowed").get("list", 0) == expected


def test_loan_does_not_change_the_month_of_the_save(ada, catalogue, import_loan):
    save_feedback(ada, catalogue["law"][0], via=Surface.LIST, saved=True)
    RecommendedSave.objects.update(date=timezone.localdate() - timedelta(days=70))
    import_loan(ada, catalogue["law"][0], -60)
    assert UsageTotal.objects.get(metric="borrowed").month > timezone.localdate() - timedelta(days=35)


def test_loan_of_a_user_who_opted_out_is_not_counted(ada, catalogue, import_loan):
    set_use_imported(ada, False)
    save_feedback(ada, catalogue["law"][0], via=Surface.LIST, saved=True)
    import_loan(ada, catalogue["law"][0], None)
    assert not get_counts("borrowed")


def test_per_user_state_is_exported_erased_and_expired(ada, bob, eve, catalogue, import_loan):
    resource, last_year = catalogue["law"][0], timezone.localdate() - timedelta(days=366)
    for user in (ada, bob, eve):
        save_feedback(user, resource, via=Surface.GROUP, saved=True)
    import_loan(eve, resource, None)
    assert export_personal_data(ada)["saves_from_recommendations"][0]["surface"] == "group"
    erase_history(ada)
    RecommendedSave.objects.filter(feedback__person=bob).update(date=last_year)
    Feedback.objects.filter(person=eve).update(on_file=False, imported=False)
    ReaderActivity.objects.create(person=bob, month=last_year)
    EventDigest.objects.update(expires=timezone.now())
    execute_job(update_usage.enqueue())
    assert [model.objects.count() for model in (RecommendedSave, ReaderActivity, EventDigest)] == [0, 0, 0]
    assert get_counts("borrowed") == {"group": 1}


def test_web_processes_flush_in_the_background_and_share_deduplication(start_process, make_client, ada, catalogue):
    cookies, ports = {"sessionid": make_client(ada).cookies["sessionid"].value}, set()
    while len(ports) < 2:
        ports.add(find_free_port())
    for port in ports:
        start_process("web", "--port", str(port), "--processes", "1", BOOKWHEEL_TEXT_MODEL="")
    shared_resource, *resources = catalogue["law"]
    for port, resource in zip(ports, resources, strict=False):
        wait_until(lambda port=port: fetch_health_status("127.0.0.1", port), timeout=180)
        for opened, surface in ((shared_resource, "list"), (resource, "group")):
            url = f"http://127.0.0.1:{port}{opened.get_absolute_url()}?via={surface}"
            assert requests.get(url, cookies=cookies, allow_redirects=False, timeout=60).status_code == 200
    wait_until(lambda: get_counts("opened").get("group") == 2)
    assert get_counts("opened") == {"list": 1, "group": 2}
    assert get_counts("active_readers")["list"] == 1
