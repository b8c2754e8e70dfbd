import shutil
import time
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from jobs.models import Chunk, Job, StoredFile
from jobs.storage import artifacts, files, local_cache
from tests.jobs.sample_tasks import SAMPLE_ARTIFACT

pytestmark = pytest.mark.django_db
VALUES = np.arange(5000, dtype=np.float32)


@pytest.fixture(autouse=True)
def _isolate_storage(settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(files, "CHUNK_BYTES", 4096)
    monkeypatch.setattr(local_cache, "_mapped_artifacts", {})
    monkeypatch.setattr(artifacts, "artifact_registry", {})


@pytest.fixture
def external_directory(settings, tmp_path, monkeypatch):
    """The directory of external files, in an embedded installation in which VALUES is too large for the database."""
    settings.DATABASE_URL = ""
    monkeypatch.setattr(artifacts, "MAX_EMBEDDED_BYTES", VALUES.nbytes)
    return tmp_path / files.EXTERNAL_DIRECTORY_NAME


def test_arrays_round_trip_as_read_only():
    arrays = {
        "contiguous": VALUES,
        "fortran": np.asfortranarray(VALUES.reshape(50, 100)),
        "strided": VALUES[::3],
        "scalar": np.array(7),
        "strings": np.array(["ä", "longer"]),
        "empty": np.zeros((0, 3)),
    }
    SAMPLE_ARTIFACT.save(arrays)
    loaded_arrays = SAMPLE_ARTIFACT.load()
    np.testing.assert_equal(dict(loaded_arrays), arrays)
    assert not loaded_arrays["contiguous"].flags.writeable


def test_object_arrays_are_rejected(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        SAMPLE_ARTIFACT.save({"objects": np.array([{}])})
    assert SAMPLE_ARTIFACT.load() is None
    assert not list(tmp_path.iterdir())


def test_load_is_cached_until_save_and_old_arrays_stay_readable():
    SAMPLE_ARTIFACT.save({"values": VALUES})
    old_arrays, chunk_count = SAMPLE_ARTIFACT.load(), Chunk.objects.count()
    assert SAMPLE_ARTIFACT.load() is old_arrays
    SAMPLE_ARTIFACT.save({"values": VALUES + 1})
    assert (SAMPLE_ARTIFACT.load()["values"][9], old_arrays["values"][9]) == (10, 9)
    assert (StoredFile.objects.count(), Chunk.objects.count()) == (1, chunk_count)


def test_cache_miss_downloads_artifact(tmp_path):
    SAMPLE_ARTIFACT.save({"values": VALUES})
    shutil.rmtree(tmp_path / "models")
    assert SAMPLE_ARTIFACT.load()["values"][-1] == 4999


@pytest.mark.parametrize("is_mapped", [False, True])
@pytest.mark.parametrize(
    "corrupt_bytes", [lambda data: b"", lambda data: data[:-999], lambda data: data[:-999] + bytes(999)]
)
def test_corrupt_cache_file_is_downloaded_again(tmp_path, corrupt_bytes, is_mapped):
    SAMPLE_ARTIFACT.save({"values": VALUES})
    [cache_path] = (tmp_path / "models").iterdir()
    if is_mapped:
        SAMPLE_ARTIFACT.load()
    time.sleep(0.02)  # File modification times have a coarse resolution.
    cache_path.write_bytes(corrupt_bytes(cache_path.read_bytes()))
    np.testing.assert_equal(SAMPLE_ARTIFACT.load()["values"], VALUES)


def test_corrupt_chunk_deletes_artifact_and_enqueues_rebuild(tmp_path):
    SAMPLE_ARTIFACT.save({"values": VALUES})
    shutil.rmtree(tmp_path / "models")
    Chunk.objects.filter(pk=Chunk.objects.last().pk).update(data=b"damaged")
    assert SAMPLE_ARTIFACT.load() is None
    assert not artifacts.list_stored_artifacts().exists()
    assert Job.objects.get().name == SAMPLE_ARTIFACT.rebuild_task


@pytest.mark.parametrize("stored_version", [1, 3])
def test_schema_mismatch_deletes_artifact_and_enqueues_one_rebuild(tmp_path, stored_version):
    stored_artifact, current_artifact = (
        replace(SAMPLE_ARTIFACT, schema_version=version) for version in (stored_version, 2)
    )
    stored_artifact.save({"values": VALUES})
    assert stored_artifact.load() is not None
    assert (current_artifact.load(), current_artifact.load()) == (None, None)
    assert (StoredFile.objects.count(), Chunk.objects.count(), list((tmp_path / "models").iterdir())) == (0, 0, [])
    assert Job.objects.get().name == SAMPLE_ARTIFACT.rebuild_task
    current_artifact.save({"renamed": VALUES})
    assert list(current_artifact.load()) == ["renamed"]


@pytest.mark.parametrize("is_deleted_locally", [True, False])
def test_deleted_artifact_is_evicted_from_cache(tmp_path, is_deleted_locally):
    SAMPLE_ARTIFACT.save({"values": VALUES})
    if is_deleted_locally:
        SAMPLE_ARTIFACT.delete()
    else:
        StoredFile.objects.all().delete()
        assert SAMPLE_ARTIFACT.load() is None
    assert not list((tmp_path / "models").iterdir())


def test_large_artifact_is_stored_once_beside_embedded_database(external_directory, tmp_path):
    for offset in (0, 1):
        SAMPLE_ARTIFACT.save({"values": VALUES + offset})
    [external_path], [cache_path] = external_directory.iterdir(), (tmp_path / "models").iterdir()
    assert (Chunk.objects.count(), external_path.samefile(cache_path)) == (0, True)
    local_cache.evict_artifact(SAMPLE_ARTIFACT.name)
    np.testing.assert_equal(SAMPLE_ARTIFACT.load()["values"], VALUES + 1)
    SAMPLE_ARTIFACT.delete()
    assert not list(external_directory.iterdir())


def test_large_artifact_is_stored_in_database_that_machines_share(external_directory, settings):
    settings.DATABASE_URL = "postgres://database.example/bookwheel"
    SAMPLE_ARTIFACT.save({"values": VALUES})
    assert (Chunk.objects.exists(), external_directory.exists()) == (True, False)


def test_missing_external_file_enqueues_rebuild(external_directory, tmp_path):
    SAMPLE_ARTIFACT.save({"values": VALUES})
    shutil.rmtree(external_directory)
    shutil.rmtree(tmp_path / "models")
    assert SAMPLE_ARTIFACT.load() is None
    assert Job.objects.get().name == SAMPLE_ARTIFACT.rebuild_task


def test_external_file_is_deleted_only_once_it_has_no_row(external_directory):
    SAMPLE_ARTIFACT.save({"values": VALUES})
    cutoff = timezone.now() + timedelta(hours=1)
    files.delete_orphaned_files(cutoff)
    assert len(list(external_directory.iterdir())) == 1
    StoredFile.objects.all().delete()
    files.delete_orphaned_files(cutoff)
    assert not list(external_directory.iterdir())
