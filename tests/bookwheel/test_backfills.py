"""The data migrations for rows that the first release wrote. Each runs here against the current schema."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from accounts import groups
from accounts.models.notices import Notice
from library.models.imports import Holding
from library.models.resources import Alias
from recommender.models.feedback import Feedback
from recommender.models.reading_lists import ReadingList
from tests.helpers import make_resource


def run_backfill(app_label, migration_name, function_name):
    backfill = getattr(import_module(f"{app_label}.migrations.{migration_name}"), function_name)
    backfill(apps, SimpleNamespace(connection=connection))


def test_only_a_declined_row_without_a_loan_is_a_retraction(ada):
    for fields in ({"declined": True}, {"declined": True, "on_file": True}, {"saved": True}):
        Feedback.objects.create(person=ada, resource=make_resource(), **fields)
    run_backfill("recommender", "0006_feedback_retracted", "mark_retractions")
    assert [row.retracted for row in Feedback.objects.order_by("pk")] == [True, False, False]


def test_group_notices_are_linked_to_a_membership_or_deleted(ada, bob):
    owner = groups.create_group(ada, "Seminar")
    group_url = owner.group.get_absolute_url()
    current_list, discarded_list = (owner.group.reading_lists.create(discarded=flag) for flag in (False, True))
    list_url = current_list.get_absolute_url()
    for url in (group_url, f"{group_url}join/", list_url, discarded_list.get_absolute_url(), "/collaborators/"):
        Notice.objects.create(person=ada, text="Text", url=url)
    Notice.objects.create(person=bob, text="Text", url=list_url)
    run_backfill("recommender", "0010_entry_grounds", "link_notices")
    expected = [(group_url, owner.pk), (list_url, owner.pk), ("/collaborators/", None)]
    assert list(Notice.objects.order_by("pk").values_list("url", "membership")) == expected


def test_only_a_list_for_which_generation_found_nothing_is_flagged(ada):
    reading_lists = groups.create_group(ada, "Seminar").group.reading_lists
    empty_list, short_list = reading_lists.create(shortfall="topic"), reading_lists.create(shortfall="topic")
    empty_list.entries.create(title="Added by a member", place=0)
    short_list.entries.create(resource=make_resource(), rank=0, place=0)
    reading_lists.create()
    run_backfill("recommender", "0015_list_nothing_fits", "flag_empty_lists")
    assert list(ReadingList.objects.filter(nothing_fits=True)) == [empty_list]


def test_withdrawal_by_an_import_becomes_a_holding_for_each_key(db):
    Alias.objects.create(key="alias", resource=make_resource(key="deleted", withdrawn=True))
    make_resource(key="by-librarian", withdrawn=True, corrected=["withdrawn"])
    make_resource(key="available")
    run_backfill("library", "0007_released_withdrawals", "create_holdings")
    assert set(Holding.objects.values_list("key", "withdrawal")) == {("alias", "deleted"), ("deleted", "deleted")}
