import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from django.db import connection

from jobs.models import Chunk, Job, StoredFile
from jobs.storage import artifacts, files, local_cache, prefetching
from jobs.storage.prefetching import Prefetcher
from tests.jobs.sample_tasks import SAMPLE_ARTIFACT

pytestmark = pytest.mark.django_db


def publish_value(value, artifact=SAMPLE_ARTIFACT, count=5000):
    artifact.save({"values": np.full(count, value)})


def load_value():
    arrays = SAMPLE_ARTIFACT.load()
    return arrays and arrays["values"][0]


@pytest.fixture
def warmed_values():
    return []


@pytest.fixture(autouse=True)
def prefetcher(settings, tmp_path, monkeypatch, warmed_values):
    """A prefetcher without its thread, in a process that serves the value 1."""
    settings.DATA_DIR = tmp_path
    prefetcher = Prefetcher(lambda: warmed_values.append(load_value()))
    monkeypatch.setattr(files, "CHUNK_BYTES", 4096)
    monkeypatch.setattr(local_cache, "_mapped_artifacts", {})
    monkeypatch.setattr(artifacts, "MAX_BLOCKING_BYTES", 10_000)
    monkeypatch.setattr(artifacts, "prefetch_events", [prefetcher.wake_event])
    monkeypatch.setattr(artifacts, "artifact_registry", {})
    monkeypatch.setattr(prefetching, "artifact_registry", {SAMPLE_ARTIFACT.name: SAMPLE_ARTIFACT})
    publish_value(1)
    prefetcher.refresh_artifacts()
    return prefetcher


def test_old_copy_is_served_until_new_one_is_fetched(prefetcher, warmed_values):
    assert (load_value(), prefetcher.wake_event.is_set()) == (1, False)
    publish_value(2)
    assert (load_value(), prefetcher.wake_event.is_set()) == (1, True)
    assert prefetcher.refresh_artifacts()
    assert prefetcher.refresh_artifacts()
    assert (load_value(), warmed_values) == (2, [1, 2])


def test_first_refresh_warms_up_even_if_nothing_has_changed():
    warmed_values = []
    prefetcher = Prefetcher(lambda: warmed_values.append(load_value()))
    prefetcher.refresh_artifacts()
    prefetcher.refresh_artifacts()
    assert warmed_values == [1]


def test_small_artifact_is_served_at_once():
    publish_value(2, count=10)
    assert load_value() == 2


@pytest.mark.django_db(transaction=True)
def test_load_does_not_wait_for_running_download(prefetcher, tmp_path, monkeypatch):
    has_started, may_finish = threading.Event(), threading.Event()

    def download_when_allowed(*arguments):
        has_started.set()
        assert may_finish.wait(60)
        return files.download_file(*arguments)

    def refresh_and_disconnect():
        prefetcher.refresh_artifacts()
        connection.close()

    publish_value(2)
    shutil.rmtree(tmp_path / "models")
    monkeypatch.setattr(local_cache, "download_file", download_when_allowed)
    with ThreadPoolExecutor() as executor:
        executor.submit(refresh_and_disconnect)
        assert has_started.wait(60)
        value_during_download = load_value()
        may_finish.set()
    assert (value_during_download, load_value()) == (1, 2)


def test_deletion_takes_effect_at_once():
    StoredFile.objects.all().delete()
    assert load_value() is None


def test_idle_process_evicts_deleted_artifact(prefetcher, tmp_path):
    StoredFile.objects.all().delete()
    prefetcher.refresh_artifacts()
    assert not list((tmp_path / "models").iterdir())


def test_old_copy_is_not_served_for_another_schema_version(prefetcher, tmp_path):
    publish_value(2, replace(SAMPLE_ARTIFACT, schema_version=9))
    assert load_value() is None
    prefetcher.refresh_artifacts()
    assert (Chunk.objects.count(), list((tmp_path / "models").iterdir())) == (0, [])
    assert Job.objects.get().name == SAMPLE_ARTIFACT.rebuild_task


def test_old_copy_is_dropped_if_new_one_cannot_be_fetched(prefetcher, tmp_path):
    publish_value(2)
    shutil.rmtree(tmp_path / "locks")
    (tmp_path / "locks").touch()
    assert not prefetcher.refresh_artifacts()
    assert load_value() is None
    (tmp_path / "locks").unlink()
    assert prefetcher.refresh_artifacts()
    assert load_value() == 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("remove_artifact", [SAMPLE_ARTIFACT.delete, lambda: publish_value(2)])
def test_each_chunk_is_deleted_in_its_own_transaction(remove_artifact):
    chunk_count, deleted_counts = Chunk.objects.count(), []

    def count_deleted_chunks(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        if sql.startswith('DELETE FROM "jobs_chunk"') and context["cursor"].rowcount:
            deleted_counts.append((context["cursor"].rowcount, len(connection.atomic_blocks)))
        return result

    with connection.execute_wrapper(count_deleted_chunks):
        remove_artifact()
    assert deleted_counts == [(1, 1)] * chunk_count
