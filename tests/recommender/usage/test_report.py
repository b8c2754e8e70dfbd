import csv
import io
from datetime import date

import pytest
from dateutil.relativedelta import relativedelta
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from bookwheel.demo.sample_usage import create_sample_usage
from recommender.models.usage import ALL, Surface, UsageTotal
from recommender.usage.events import get_current_month
from recommender.usage.report import anonymize_counts, load_monthly_usage
from tests.library.admin_client import librarian_client  # noqa: F401

MONTH = date(2026, 3, 1)
PAGE_URL = "/admin/recommender/usagetotal/"
COUNTS = {
    ("active_readers", ALL, ALL): 34,
    ("active_readers", "list", ALL): 31,
    ("active_readers", "group", ALL): 3,
    ("active_readers", ALL, "law"): 31,
    ("active_readers", ALL, "chemistry"): 9,
    ("shown", "list", "law"): 1205,
    ("shown", "list", "chemistry"): 300,
    ("shown", "widget", "chemistry"): 42,
    ("opened", "list", "law"): 57,
    ("opened", "group", "law"): 7,
}


def export_rows(*options):
    call_command("export_usage", *options, stdout=(output := io.StringIO()))
    return list(csv.DictReader(io.StringIO(output.getvalue())))


@pytest.fixture
def stored_month(db):
    month = get_current_month() - relativedelta(months=2)
    UsageTotal.objects.bulk_create(UsageTotal(None, month, *key, count) for key, count in COUNTS.items())
    return f"{month:%Y-%m}"


def test_total_minus_published_surfaces_reveals_nothing():
    usage = anonymize_counts(MONTH, COUNTS)
    assert [usage.by_surface[surface]["opened"] for surface in ("list", "group")] == [50, 0]
    assert usage.totals == {"active_readers": 30, "shown": 1540, "opened": 50, "saved": 0, "borrowed": 0}


def test_discipline_with_few_readers_includes_only_the_widget():
    by_discipline = anonymize_counts(MONTH, COUNTS).by_discipline
    assert (by_discipline["chemistry"]["active_readers"], by_discipline["chemistry"]["shown"]) == (0, 40)
    assert (by_discipline["law"]["active_readers"], by_discipline["law"]["shown"]) == (30, 1200)


@given(st.lists(st.integers(0, 40), min_size=4, max_size=4), st.sampled_from(Surface.values))
def test_every_small_count_is_indistinguishable_from_others(surface_counts, surface):
    counts = {("opened", name, "law"): count for name, count in zip(Surface.values, surface_counts, strict=True)}
    counts["active_readers", ALL, "law"] = 10
    reports = [anonymize_counts(MONTH, counts | {("opened", surface, "law"): count}) for count in range(10)]
    # The discipline's figure can step up once within the ten values. No other figure changes.
    assert len({repr(report) for report in reports}) <= 2
    assert len({repr((report.totals, report.by_surface)) for report in reports}) == 1


def test_export_has_one_row_per_month_without_gaps(stored_month):
    first, *later = export_rows()
    assert {name: value for name, value in first.items() if value} == {
        **{"month": stored_month, "active_readers": "30", "shown": "1540", "opened": "50"},
        **{"list_active_readers": "30", "list_shown": "1500", "list_opened": "50", "widget_shown": "40"},
    }
    assert [row["shown"] for row in later] == ["", ""]
    rows = [row for row in export_rows("--by-discipline") if row["shown"]]
    assert {row["discipline"]: row["shown"] for row in rows} == {"law": "1200", "chemistry": "40"}


def test_page_and_download_show_only_rounded_figures(librarian_client, stored_month):  # noqa: F811
    text = librarian_client.get(PAGE_URL, {"month": stored_month}).text
    assert all(f">{figure}</td>" in text for figure in ("1,540", "1,500", "1,200", "40"))
    assert not any(figure in text for figure in ("1,205", "1,505", "1,547", "Sample data"))
    download = librarian_client.get(PAGE_URL, {"export": "months"}).content.decode("utf-8-sig")
    assert list(csv.DictReader(io.StringIO(download))) == export_rows()[:-1]
    assert librarian_client.get(PAGE_URL, {"month": "1999-01"}).status_code == 404


def test_librarian_sees_nothing_change_within_a_month(librarian_client, stored_month):  # noqa: F811
    def load_reports():
        page = librarian_client.get(PAGE_URL).text
        downloads = (librarian_client.get(PAGE_URL, {"export": name}).text for name in ("months", "disciplines"))
        return page[page.index("usage-charts") : page.index("What is counted")], *downloads

    expected, month = load_reports(), get_current_month()
    UsageTotal.objects.bulk_create(UsageTotal(None, month, *key, count) for key, count in COUNTS.items())
    assert load_reports() == expected
    assert librarian_client.get(PAGE_URL, {"month": f"{month:%Y-%m}"}).status_code == 404
    assert export_rows()[-1]["shown"] == "1540"


def test_demo_fills_the_empty_page_once_with_labelled_data(librarian_client, catalogue, settings):  # noqa: F811
    assert "Too little use to show yet" in librarian_client.get(PAGE_URL).text
    settings.DEMO = True
    create_sample_usage()
    months = load_monthly_usage()
    create_sample_usage()
    assert load_monthly_usage() == months
    assert len(months) == 11
    assert all(figure for usage in months for figure in usage.totals.values())
    assert "Sample data" in librarian_client.get(PAGE_URL).text
