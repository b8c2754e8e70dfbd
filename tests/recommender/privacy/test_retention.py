import runpy
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from accounts import groups
from accounts.models.people import Erasure, Person
from accounts.models.tokens import Token
from recommender.feedback import save_feedback
from recommender.history.importing import import_feedback
from recommender.interests.clustering import update_interests
from recommender.models.feedback import Feedback
from recommender.privacy.tasks import delete_expired_data
from tests.helpers import make_resource, run_jobs

YEAR = timedelta(days=365)


@pytest.fixture
def books(db, settings):
    settings.TEXT_MODEL = ""
    return [make_resource(key=f"k{index}") for index in range(4)]


@pytest.fixture
def import_rows(tmp_path, books):
    """A function that imports (username, book index, age in days or None, rating) rows, and returns the messages."""

    def run_import(*rows):
        path, messages = tmp_path / "loans.csv", []
        lines = [
            f"{username},k{index},{'' if age is None else timezone.localdate() - timedelta(days=age)},{rating},2"
            for username, index, age, rating in rows
        ]
        path.write_text("\n".join(["user,resource,date,rating,count", *lines]))
        report = import_feedback(path, lambda location, cause: messages.append(cause))
        return [str(report), *messages]

    return run_import


def run_deletion():
    delete_expired_data.enqueue()
    run_jobs()


def load_rows():
    rows = Feedback.objects.order_by("person", "resource")
    return list(rows.values_list("resource__key", "on_file", "imported", "count", "date", "saved", "rating"))


def load_usernames():
    return set(Person.objects.values_list("username", flat=True))


def test_nothing_is_deleted_by_default(import_rows):
    import_rows(("old", 0, 9000, ""), ("old", 1, None, ""))
    Person.objects.update(date_joined=timezone.now() - 20 * YEAR)
    Feedback.objects.update(changed=timezone.now() - 20 * YEAR)
    run_deletion()
    assert Feedback.objects.filter(imported=True).count() == 2


def test_expired_loans_are_deleted_and_not_imported_again(import_rows, ada, books, settings):
    rows = ("ada", 0, 366, ""), ("ada", 1, 365, ""), ("ada", 2, 400, ""), ("ada", 3, 400, 4)
    import_rows(*rows)
    save_feedback(ada, books[2], saved=True)
    settings.LOAN_RETENTION = YEAR
    run_deletion()
    expected = [
        ("k1", True, True, 2, timezone.localdate() - YEAR, False, None),
        ("k2", False, False, 0, None, True, None),
        ("k3", False, False, 0, None, False, 4),
    ]
    assert load_rows() == expected
    assert import_rows(*rows) == ["4 found, 2 imported, 0 left out as erased, 2 left out as expired, 0 rejected"]
    assert load_rows() == expected


def test_undated_loan_expires_from_its_last_change_and_is_then_rejected(import_rows, books, settings):
    import_rows(("new", 0, None, ""), ("new", 1, None, ""))
    Feedback.objects.filter(resource=books[0]).update(changed=timezone.now() - 2 * YEAR)
    settings.LOAN_RETENTION = YEAR
    run_deletion()
    assert "BOOKWHEEL_LOAN_RETENTION_DAYS" in import_rows(("new", 0, None, ""))[1]
    assert [row[0] for row in load_rows()] == ["k1"]


@pytest.mark.parametrize("changes", [{}, {"muted": True}, {"removed": timezone.now()}])
def test_expired_loans_leave_interests(import_rows, ada, books, settings, changes):
    import_rows(("ada", 0, 400, ""), ("ada", 1, 400, ""), ("ada", 2, 1, ""))
    update_interests([ada.pk])
    ada.interests.update(**changes)
    settings.LOAN_RETENTION = YEAR
    run_deletion()
    assert [interest.resource_ids for interest in ada.interests.all()] == [[books[2].pk]]


def test_only_idle_unclaimed_accounts_are_deleted_and_not_imported_again(import_rows, ada, settings):
    rows = [(username, 0, 400, "") for username in ("ada", "idle", "borrower", "scripted", "recent")]
    import_rows(*rows, ("borrower", 1, 10, ""))
    Person.objects.exclude(username="recent").update(date_joined=timezone.now() - 2 * YEAR)
    Token.issue(Person.objects.get(username="scripted"))
    Person.objects.filter(username="idle").update(added_by_operator=True)
    groups.invite_users(groups.create_group(ada, "Seminar"), ["idle"])
    settings.UNCLAIMED_RETENTION = YEAR
    run_deletion()
    assert "4 imported, 0 left out as erased, 1 left out as expired" in import_rows(*rows)[0]
    assert "BOOKWHEEL_UNCLAIMED_RETENTION_DAYS" in import_rows(("idle", 0, None, ""))[1]
    assert load_usernames() == {"ada", "borrower", "scripted", "recent"}
    assert not Erasure.objects.exists()
    import_rows(("idle", 1, 0, ""))
    assert "idle" in load_usernames()


def test_account_with_undated_recent_feedback_is_retained(import_rows, settings):
    import_rows(("undated", 0, None, ""))
    Person.objects.update(date_joined=timezone.now() - 2 * YEAR)
    settings.UNCLAIMED_RETENTION = YEAR
    run_deletion()
    assert load_usernames() == {"undated"}


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("variable", ["LOAN_RETENTION", "UNCLAIMED_RETENTION"])
def test_retention_period_is_a_positive_number_of_days(monkeypatch, variable):
    monkeypatch.setenv(f"BOOKWHEEL_{variable}_DAYS", "365")
    assert runpy.run_module("bookwheel.settings.privacy")[variable] == YEAR
    for value in ("0", "-1", "2y"):
        monkeypatch.setenv(f"BOOKWHEEL_{variable}_DAYS", value)
        with pytest.raises(ImproperlyConfigured, match=f"BOOKWHEEL_{variable}_DAYS must be"):
            runpy.run_module("bookwheel.settings.privacy")


@pytest.mark.parametrize("is_expired_at_import", [False, True])
def test_rating_of_expired_loan_does_not_restart_account_retention(import_rows, settings, is_expired_at_import):
    import_rows(("idle", 0, 800, ""))
    Person.objects.update(date_joined=timezone.now() - 3 * YEAR)
    settings.LOAN_RETENTION = YEAR if is_expired_at_import else None
    import_rows(("idle", 1, 800, 4))
    settings.LOAN_RETENTION = YEAR
    run_deletion()
    assert load_rows() == [("k1", False, False, 0, None, False, 4)]
    settings.UNCLAIMED_RETENTION = 2 * YEAR
    run_deletion()
    assert not load_usernames()


@pytest.mark.parametrize("flag", ["saved", "dismissed"])
def test_retraction_outlasts_expired_loan(ada, books, settings, tmp_path, flag):
    path = tmp_path / "loans.csv"
    path.write_text(f"user,resource,date,count,{flag}\nada,k0,{timezone.localdate() - 2 * YEAR},2,yes\n")
    import_feedback(path, pytest.fail)
    save_feedback(ada, books[0], **{flag: False})
    settings.LOAN_RETENTION = YEAR
    run_deletion()
    import_feedback(path, pytest.fail)
    assert not Feedback.objects.filter_active().exists()
    assert load_rows() == [("k0", False, False, 0, None, False, None)]
    assert ada.feedback.get().declined == (flag == "saved")


def test_declined_loan_leaves_no_row(import_rows, ada, books, settings):
    import_rows(("ada", 0, 400, ""))
    save_feedback(ada, books[0], imported=False)
    settings.LOAN_RETENTION = YEAR
    run_deletion()
    assert not load_rows()
