import csv
import io
from datetime import date

import pytest
from django.core.management import CommandError, call_command

from accounts.models.people import Erasure, Person
from jobs.models import Job
from library.models.resources import Alias
from recommender.feedback import save_feedback, set_use_imported
from recommender.history import importing
from recommender.interests.tasks import recluster_interests
from recommender.models.feedback import Feedback
from tests.helpers import make_resource


@pytest.fixture
def books(db):
    return [make_resource(key=key) for key in ("k1", "k2", "k3")]


@pytest.fixture
def import_csv(tmp_path, books):
    """A function that runs `import_feedback` on CSV text and returns stdout followed by stderr."""

    def run_command(csv_text, *options, encoding="utf-8"):
        path, stdout, stderr = tmp_path / "loans.csv", io.StringIO(), io.StringIO()
        path.write_text(csv_text, encoding=encoding)
        call_command("import_feedback", path, *options, stdout=stdout, stderr=stderr)
        return stdout.getvalue() + stderr.getvalue()

    return run_command


def load_feedback_values(*field_names):
    return list(Feedback.objects.order_by("person__username", "resource__key").values_list(*field_names))


def export_feedback():
    call_command("export_feedback", stdout=(stdout := io.StringIO()))
    return stdout.getvalue()


def test_row_without_rating_is_stored_as_imported_use(import_csv):
    import_csv("user,resource,rating,count\nnew,k1,,3\nnew,k2,4,\nnew,k3,,\n")
    assert load_feedback_values("saved", "imported", "rating", "count") == [
        (False, True, None, 3),
        (False, False, 4, 0),
        (False, True, None, 0),
    ]
    user = Person.objects.get()
    assert user.unclaimed
    assert not user.has_usable_password()


def test_each_repeated_loan_counts_once_however_often_it_is_imported(import_csv):
    for _attempt in range(2):
        import_csv("user,resource,count,date\nada,k1,,2024-01-05\nada,k1,,2024-02-05\nada,k1,3,2024-03-05\n")
    assert load_feedback_values("count") == [(5,)]


def test_invalid_rows_are_reported_and_valid_rows_stored(import_csv):
    output = import_csv("user,resource,rating,date\na,nope,,\na,k1,4.5,\na b,k1,,\n,k1,,\na,k1,,soon\na,k2,5,\n")
    assert "6 found, 1 imported, 0 left out as erased, 1 left out as anonymised, 4 rejected" in output
    for cause in ("line 2: No resource has the key “nope”", "line 3: The rating is “4.5”", "line 4", "line 6: “soon”"):
        assert cause in output
    assert load_feedback_values("resource__key", "rating") == [("k2", 5)]


def test_spreadsheet_formatting_is_normalized(import_csv):
    csv_text = "Loans\n\nUser;Resource;Rating;Count;Date\nada;k1;4,0;1.200;31.01.2024\n;;;;\nADA;k2;;;45322\n"
    import_csv(csv_text, encoding="utf-16")
    assert load_feedback_values("person__username", "rating", "count", "date") == [
        ("ada", 4, 1200, date(2024, 1, 31)),
        ("ada", None, 0, date(2024, 1, 31)),
    ]


@pytest.mark.parametrize(
    ("unambiguous_date", "expected"), [("25/02/2024", date(2024, 2, 1)), ("02/25/2024", date(2024, 1, 2))]
)
def test_date_order_is_inferred_from_other_rows(import_csv, unambiguous_date, expected):
    import_csv(f"user,resource,date\na,k1,01/02/2024\na,k2,{unambiguous_date}\n")
    assert load_feedback_values("date") == [(expected,), (date(2024, 2, 25),)]


def test_ambiguous_date_requires_dates_option(import_csv):
    with pytest.raises(CommandError, match=r"line 2: “01/02/2024”.*--dates"):
        import_csv("user,resource,date\na,k1,01/02/2024\n")
    assert not Person.objects.exists()
    import_csv("user,resource,date\na,k1,01/02/2024\n", "--dates=day-first")
    assert load_feedback_values("date") == [(date(2024, 2, 1),)]


@pytest.mark.parametrize("row", ["1001.0,123.0,12.0", "1.001E+03,1.23E+02,1.2E+01", "１００１,１２３,１２"])
def test_number_formatted_identifiers_are_normalized(import_csv, row):
    make_resource(key="123")
    import_csv(f"user,resource,count\n{row}\n")
    assert load_feedback_values("person__username", "resource__key", "count") == [("1001", "123", 12)]


def test_rounded_user_identifier_is_rejected(import_csv):
    assert "line 2: A spreadsheet has rounded an identifier to 2.1E+13" in import_csv("user,resource\n2.1E+13,k1\n")
    assert not Person.objects.exists()


def test_ignored_columns_and_created_accounts_are_reported(import_csv, ada):
    output = import_csv("user,resource,Stars\nada,k1,5\nada.,k1,4\n")
    assert "Columns that were not read: stars." in output
    assert "Accounts created for unknown users: 1." in output


def test_missing_column_is_reported(import_csv):
    with pytest.raises(CommandError, match="no “resource” column"):
        import_csv("user,item\na,k1\n")


def test_duplicate_rows_merge_and_reimport_is_idempotent(import_csv):
    csv_text = "user,resource,rating,count,date\na,k1,5,1,2024-03-01\nA,k1,2,2,2023-03-01\n"
    import_csv(csv_text)
    initial_rows = load_feedback_values()
    import_csv(csv_text)
    assert load_feedback_values("rating", "count") == [(5, 3)]
    assert load_feedback_values() == initial_rows


@pytest.mark.parametrize("limit_name", ["RECORDS_PER_TRANSACTION", "USERS_PER_TRANSACTION"])
def test_import_spanning_several_transactions_stores_all_rows(import_csv, monkeypatch, limit_name):
    monkeypatch.setattr(importing, limit_name, 2)
    output = import_csv("user,resource,count\na,k1,1\nb,k1,2\nc,k1,3\na,k1,4\n")
    assert load_feedback_values("person__username", "count") == [("a", 5), ("b", 2), ("c", 3)]
    assert "Accounts created for unknown users: 3." in output


def test_reclustering_is_enqueued_only_if_rows_are_stored(import_csv):
    reclustering_jobs = Job.objects.filter(name=recluster_interests.name)
    import_csv("user,resource\na,unknown\n")
    assert not reclustering_jobs.exists()
    import_csv("user,resource\na,k1\n")
    assert reclustering_jobs.exists()


def test_alias_resolves_to_resource(import_csv, books):
    Alias.objects.create(key="old", resource=books[0])
    import_csv("user,resource\na,old\n")
    assert load_feedback_values("resource__key") == [("k1",)]


def test_reimport_preserves_user_changes(import_csv, ada, books):
    csv_text = "user,resource,rating\nada,k1,\nada,k2,\nada,k3,5\n"
    import_csv(csv_text)
    save_feedback(ada, books[0], imported=False)
    save_feedback(ada, books[1], saved=True)
    save_feedback(ada, books[1], saved=False)
    save_feedback(ada, books[2], rating=None)
    import_csv(csv_text + "ada,k1,\n")
    assert not Feedback.objects.filter_active().exists()


def test_import_respects_disabled_imported_use(import_csv, ada):
    import_csv("user,resource\nada,k1\n")
    set_use_imported(ada, False)
    import_csv("user,resource\nada,k1\nada,k2\n")
    assert load_feedback_values("imported") == [(False,), (False,)]
    set_use_imported(ada, True)
    assert load_feedback_values("imported") == [(True,), (True,)]


def test_erased_user_is_skipped(import_csv):
    Erasure.objects.create(digest=Erasure.compute_digest("gone"))
    assert "1 left out as erased" in import_csv("user,resource\nGone,k1\n")
    assert not Person.objects.exists()


def test_export_round_trips_through_import(import_csv, ada, books):
    import_csv("user,resource\nada,k1\nada,k2\n")
    save_feedback(ada, books[1], saved=True, rating=4)
    save_feedback(ada, books[2], dismissed=True)
    exported_csv = export_feedback()
    assert [row["rating"] for row in csv.DictReader(io.StringIO(exported_csv))] == ["", "4", ""]
    Feedback.objects.all().delete()
    import_csv(exported_csv)
    assert export_feedback() == exported_csv


@pytest.mark.parametrize(
    "csv_text",
    [
        "borrowernumber,userid,biblionumber,issuedate\n12,ada,k1,2024-03-15 10:02:11\n0,x,k2,2024-03-16 09:00:00\n",
        "Patron Id,Primary Identifier,MMS Id,Loan Date\n12,ada,k1,2024-03-15\n-1,None,k2,2024-03-16\n",
        "P BARCODE,RECORD #(BIBLIO),OUT DATE\nada,k1,03-15-2024\n,k2,03-16-2024\n",
    ],
)
def test_library_system_report_is_read_without_its_anonymised_loans(import_csv, csv_text):
    assert "2 found, 1 imported, 0 left out as erased, 1 left out as anonymised, 0 rejected" in import_csv(csv_text)
    assert load_feedback_values("person__username", "resource__key", "date") == [("ada", "k1", date(2024, 3, 15))]


def test_placeholders_and_named_anonymous_user_get_no_account(import_csv):
    usernames = ("NULL", "\\N", "None", "AnonymousPatron", "anonymized", "N/A", "-1", "53", "nan", "0")
    import_csv("user,resource\n" + "".join(f"{name},k1\n" for name in usernames), "--anonymous-user", "53")
    assert set(Person.objects.values_list("username", flat=True)) == {"nan", "0"}


def test_sierra_number_matches_in_any_spelling_and_under_a_prefix(import_csv):
    make_resource(key="s:b10948521")
    import_csv("user,resource\na,.b10948521\nb,b1094852a\nc,b10948521\n", "--prefix", "s:")
    assert load_feedback_values("resource__key") == [("s:b10948521",)] * 3


def test_imported_save_has_the_date_of_its_row(import_csv):
    import_csv("user,resource,saved,date\nada,k1,true,2020-03-01\nada,k2,true,2999-01-01\nada,k3,true,\n")
    import_csv("user,resource,count,date\nada,k1,3,2021-01-01\n")
    days = [int(day) for (day,) in load_feedback_values("day")]
    assert days[0] == date(2020, 3, 1).toordinal()
    assert all(abs(day - date.today().toordinal()) <= 1 for day in days[1:])
