from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from library.formats.records import Record
from library.importing import importer
from library.models.resources import Resource
from tests.helpers import make_resource


def write_and_disconnect():
    make_resource("From another connection")
    connection.close()


@pytest.mark.django_db(transaction=True)
def test_import_shortens_transactions_once_another_connection_writes_to_sqlite(monkeypatch):
    found_counts = []

    def record_progress(found_count, total):
        found_counts.append(found_count)
        if found_count == 40:
            with ThreadPoolExecutor(1) as executor:
                executor.submit(write_and_disconnect).result()

    monkeypatch.setattr(importer, "BATCH_SIZE", 20)
    records = [Record(f"line {index}", f"key-{index}", {"title": f"Title {index}"}) for index in range(46)]
    importer.import_records(records, record_progress)
    assert found_counts == ([20, 40, 42, 44, 46] if connection.vendor == "sqlite" else [20, 40, 46])
    assert Resource.objects.count() == 47
