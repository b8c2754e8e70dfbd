import threading

import pytest
from django.db import connection, transaction

from jobs.models import Job
from library.batch_writes import INSERT_BATCH_SIZE
from library.formats.errors import ParseError
from library.formats.reading import read_text
from library.formats.records import Record
from library.importing.importer import import_records
from library.importing.matching import BATCH_SIZE, match_records
from library.models.resources import Alias, Resource
from library.search import search_catalogue
from tests.helpers import make_resource


def get_counts(report):
    return report.added, report.updated, report.unchanged, report.rejected


def load_fields(*fields):
    return list(Resource.objects.order_by("pk").values_list(*fields))


def build_records(count, **values):
    return [
        Record(f"record {index}", values={"title": f"Work {index}", "doi": f"10.1000/{index}", **values})
        for index in range(count)
    ]


def test_report_counts_every_record(import_text):
    report = import_text("id,title,year\n1,Bees,\n2,,\n1,Bees,1999\n1,Bees,1999\n3,Wasps,soon\n")
    assert report.format_summary() == "5 found, 2 added, 1 updated, 1 unchanged, 1 rejected"
    assert [remark[0] for remark in report.rejections + report.warnings] == ["line 3", "line 6"]


def test_import_updates_search_index_and_enqueues_indexing(import_text):
    import_text("id,title\n1,Bees\n")
    import_text("id,title,abstract\n1,Bees,On honey\n")
    assert [resource.key for resource in search_catalogue("honey").resources] == ["1"]
    assert Job.objects.filter(name="library.index_catalogue").count() == 1


@pytest.mark.parametrize("rows", ["1,Bees,1999,\n1,Bees,2001,", ",Bees,1999,10.1000/b\n,Bees!,2001,10.1000/B"])
def test_import_is_idempotent_with_conflicting_duplicates(import_text, rows):
    import_text(f"id,title,year,doi\n{rows}")
    before = load_fields()
    assert get_counts(import_text(f"id,title,year,doi\n{rows}")) == (0, 0, 2, 0)
    assert load_fields() == before
    assert len(before) == 1


def test_blank_value_does_not_erase_and_update_sets_changed(import_text):
    import_text("id,title,year,publisher\n1,Bees,1999,Hive\n")
    before = Resource.objects.get()
    import_text("id,title,year,publisher\n1,,,Comb\n")
    assert load_fields("title", "year", "publisher", "created") == [("Bees", 1999, "Comb", before.created)]
    assert Resource.objects.get().changed > before.changed


def test_corrected_fields_are_not_overwritten(import_text):
    make_resource("Honey", key="1", year=None, withdrawn=True, corrected=["title", "year", "withdrawn"])
    report = import_text("id,title,year,publisher,withdrawn\n1,Untitled typescript,1899,Hive,no\n")
    assert load_fields("title", "year", "publisher", "withdrawn") == [("Honey", None, "Hive", True)]
    assert report.warnings == [("line 2", "A librarian's correction was kept: title, year, withdrawn.")]


@pytest.mark.parametrize(
    ("row", "is_same_work"),
    [
        ("Introduction to chemistry: a first course,S. Lind,2005,", True),
        ("Introduction to chemsitry,,,", True),
        ('Introduction to chemistry,"Okafor, N.",1999,', True),
        ("Einführung in die Stoffkunde,,,9780201616224", True),
        ("Introduction to law,S. Lind,1999,", False),
        ("Food chemistry,N. Okafor,1999,", False),
        ("Introduction to chemistry,N. Okafor,2015,", False),
    ],
)
def test_different_work_with_same_key_is_rejected(import_text, row, is_same_work):
    make_resource("Introduction to chemistry", key="1", authors="Lind, Sara", year=1999, isbn="020161622X")
    report = import_text(f"id,title,authors,year,isbn\n1,{row}\n")
    assert (report.updated, report.rejected) == (is_same_work, not is_same_work)
    assert all("another work" in cause and "prefix" in cause for _location, cause, _key in report.rejections)


def test_prefix_separates_source_keys(import_text):
    import_text("id,title\n1,Bees\n")
    import_text("id,title\n1,Roman law\n", prefix="law:")
    assert load_fields("key", "title") == [("1", "Bees"), ("law:1", "Roman law")]


def test_keyless_record_sets_blank_fields_of_first_doi_match(import_text):
    import_text("id,title,doi,year\n1,Bees,10.1000/b,1999\n2,Bees,10.1000/b,\n")
    report = import_text("TY  - JOUR\nTI  - BEES\nDO  - https://doi.org/10.1000/B\nPY  - 2000\nAB  - Text\nER  -")
    assert get_counts(report) == (0, 1, 0, 0)
    assert load_fields("key", "title", "year", "abstract") == [("1", "Bees", 1999, "Text"), ("2", "Bees", None, "")]


def test_resource_with_derived_key_is_updated_by_doi(import_text):
    import_text("title,doi,year\nBees,10.1000/b,1999\n")
    import_text("title,doi,year\nBees,10.1000/b,2000\n")
    assert load_fields("year") == [(2000,)]


@pytest.mark.parametrize(
    "table",
    [
        "title,doi\nBees,n/a\nWasps,n/a",
        "title,isbn\nBees,020161622X\nWasps,020161622X",
        "title,doi,pages\nBees,10.1000/book,1-9\nWasps,10.1000/book,10-19",
        "title,edition\nBees,1\nBees,2",
        "title,container,volume\nEditorial,Apidae,1\nEditorial,Apidae,2",
        "title\nProgramming in C\nProgramming in C++",
    ],
)
def test_distinct_works_with_shared_fields_are_not_merged(import_text, table):
    assert get_counts(import_text(table)) == (2, 0, 0, 0)
    assert get_counts(import_text(table)) == (0, 0, 2, 0)


def test_derived_key_is_stable_across_formats_and_releases(import_text):
    import_text("TY  - BOOK\nID  - 1\nTI  - On bees\nAU  - Lind, Sara\nPY  - 1999\nER  -")
    import_text("@book{other, title={On {B}ees}, author={Sara Lind}, year=1999}")
    assert load_fields("key") == [("bw-8f06153855f1b876",)]


def test_alias_record_only_sets_blank_fields(import_text):
    Alias.objects.create(key="old", resource=make_resource("Bees", key="1", year=1999))
    import_text("id,title,year,publisher\nold,Bees,2000,Hive\n")
    import_records([Record("deleted", "old", withdrawn=True)])
    assert load_fields("key", "year", "publisher", "withdrawn") == [("1", 1999, "Hive", False)]


def test_source_deletion_withdraws_and_reappearance_restores(db):
    make_resource("Bees", key="1")
    assert get_counts(import_records([Record("", key, withdrawn=True) for key in ("1", "never had")])) == (0, 1, 1, 0)
    assert load_fields("withdrawn") == [(True,)]
    import_records([Record("", "1", {"title": "Bees"}, withdrawn=False)])
    assert load_fields("withdrawn") == [(False,)]


def test_librarian_withdrawal_persists_and_unknown_key_is_rejected(import_text):
    make_resource("Bees", key="1")
    assert get_counts(import_text("id,withdrawn\n1,yes\n2,yes\n")) == (0, 1, 0, 1)
    import_records([Record("", "1", {"title": "Bees"}, withdrawn=False)])
    assert load_fields("withdrawn") == [(True,)]


def test_dry_run_matches_real_import_and_saves_nothing(db):
    make_resource("Work 0", doi="10.1000/0")
    records = build_records(BATCH_SIZE + 5) + build_records(3, year=1999) + build_records(3, year=1999)
    before, dry_run_report = load_fields(), import_records(records, dry_run=True)
    assert (load_fields(), Job.objects.count()) == (before, 0)
    assert get_counts(dry_run_report) == get_counts(import_records(records)) == (BATCH_SIZE + 4, 3, 4, 0)


def test_interrupted_import_saves_earlier_records_and_can_be_rerun(db):
    def generate_then_fail():
        yield from build_records(3)
        raise ParseError("The rest is damaged.")

    report, progress_calls = import_records(generate_then_fail()), []
    assert (report.added, report.failure) == (3, "The rest is damaged.")
    second_report = import_records(
        build_records(BATCH_SIZE + 1), lambda *step: progress_calls.append(step), total=BATCH_SIZE + 1
    )
    assert (get_counts(second_report), progress_calls) == (
        (BATCH_SIZE - 2, 0, 3, 0),
        [(BATCH_SIZE, BATCH_SIZE + 1), (BATCH_SIZE + 1, BATCH_SIZE + 1)],
    )


def test_batch_has_no_query_per_record(db, django_assert_max_num_queries):
    with django_assert_max_num_queries(20 + BATCH_SIZE // INSERT_BATCH_SIZE):
        import_records(build_records(BATCH_SIZE))


def start_thread(function):
    def call_and_disconnect():
        try:
            function()
        finally:
            connection.close()

    thread = threading.Thread(target=call_and_disconnect)
    thread.start()
    return thread


def test_concurrent_imports_add_each_work_once_and_lose_no_value(transactional_db):
    sources = build_records(2 * BATCH_SIZE, year=1999), build_records(2 * BATCH_SIZE, publisher="Hive")
    for thread in [start_thread(lambda records=records: import_records(records)) for records in sources]:
        thread.join()
    assert load_fields("year", "publisher") == [(1999, "Hive")] * 2 * BATCH_SIZE


def test_concurrent_correction_is_not_overwritten(transactional_db):
    make_resource("Bees", key="1")
    with transaction.atomic():
        Resource.objects.update(year=1999, corrected=["year"])
        thread = start_thread(lambda: import_records([Record("", "1", {"year": 1899, "publisher": "Hive"})]))
        thread.join(timeout=0.5)
    thread.join()
    assert load_fields("year", "publisher") == [(1999, "Hive")]


def test_records_are_matched_by_key_doi_or_derived_key(import_text):
    import_text("id,title,doi\n1,Bees,\n2,Wasps,10.1000/w\n,Ants,\n")
    matches = match_records(list(read_text("id,title,doi\n1,Bees,\n9,Wasps,10.1000/w\n,Ants,\n1,Roman law,\n")))
    assert [resource and resource.title for resource in matches] == ["Bees", "Wasps", "Ants", None]
