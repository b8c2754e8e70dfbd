import io
import json
import os
import stat
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from accounts.models.people import Person
from bookwheel.backup import archive, automatic
from bookwheel.backup.dump import write_backup
from bookwheel.backup.tasks import create_nightly_backup
from jobs.models import Chunk, Job, StoredFile
from jobs.runner import MAX_ATTEMPTS
from jobs.storage import local_cache
from library.changes.log import create_mark, find_changed_ids
from library.models.resources import Discipline, Resource
from library.search import search_catalogue
from recommender.models.feedback import Feedback
from recommender.models.usage import EventDigest, Metric, Surface, UsageTotal
from recommender.ranking.model import load_trained_model
from recommender.usage.events import record_usage
from recommender.usage.flushing import flush_events
from tests.helpers import execute_job, make_resource, make_user
from tests.jobs.sample_tasks import SAMPLE_ARTIFACT

pytestmark = pytest.mark.django_db(transaction=True)
SPECIAL_CHARACTERS_TITLE = 'Tabs\t, \\N, "quotes",\r\nnew lines, \\. and Gödel 数学 🙂 %s'


@pytest.fixture
def backup_path(tmp_path, ada):
    """The path of a backup of a small library. The database is flushed afterwards."""
    Feedback.objects.create(person=ada, resource=make_resource(SPECIAL_CHARACTERS_TITLE, {"law": 4}), rating=2)
    Discipline.objects.filter(slug="law").update(name="Jurisprudence")
    SAMPLE_ARTIFACT.save({"numbers": np.arange(9)})
    call_command("backup", tmp_path / "backup")
    call_command("flush", interactive=False)
    return tmp_path / "backup"


def rewrite_archive(path, transform):
    """Replace each member of the archive at `path` with `transform(name, data)`."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as source_zip, zipfile.ZipFile(path, "w") as target_zip:
        for name in source_zip.namelist():
            target_zip.writestr(name, transform(name, source_zip.read(name)))


def test_backup_has_mode_0600_and_restores_all_data(backup_path, settings, tmp_path, monkeypatch):
    assert stat.S_IMODE(backup_path.stat().st_mode) == 0o600
    call_command("restore", backup_path)
    feedback = Feedback.objects.get()
    assert (feedback.person.username, feedback.resource.title) == ("ada", SPECIAL_CHARACTERS_TITLE)
    assert (feedback.rating, feedback.saved) == (2, False)
    assert (feedback.resource.discipline, Discipline.load_names()["law"]) == ("law", "Jurisprudence")
    assert list(search_catalogue("gödel").resources) == [feedback.resource]
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(local_cache, "_mapped_artifacts", {})
    assert list(SAMPLE_ARTIFACT.load()["numbers"]) == list(range(9))


def test_backup_keeps_usage_totals_without_event_digests(tmp_path):
    record_usage(Metric.OPENED, Surface.WIDGET, [make_resource()])
    flush_events()
    write_backup(tmp_path / "backup")
    call_command("flush", interactive=False)
    call_command("restore", tmp_path / "backup")
    assert (UsageTotal.objects.get().count, EventDigest.objects.count()) == (1, 0)


def test_backup_omits_large_derived_data_and_restore_rebuilds_it(tmp_path, catalogue, monkeypatch, settings):
    def read_state():
        results = search_catalogue("law")
        return results.resources, results.is_complete, load_trained_model().resource_ids.tolist()

    settings.TEXT_MODEL = ""
    monkeypatch.setattr("library.search.inverted.snapshot.MAX_PENDING_ROWS", 3)
    call_command("refresh")
    expected_state = read_state()
    write_backup(tmp_path / "backup")
    with zipfile.ZipFile(tmp_path / "backup") as zip_file:
        stored_files = zip_file.read("jobs_storedfile").decode()
    assert [name for name in ("demand", "ranking", "search-index", "tokens") if name in stored_files] == ["demand"]
    call_command("flush", interactive=False)
    call_command("restore", tmp_path / "backup")
    assert read_state() == expected_state


def test_backup_omits_artifact_that_is_outside_database(tmp_path, monkeypatch, settings):
    settings.DATABASE_URL = ""
    monkeypatch.setattr("jobs.storage.artifacts.MAX_EMBEDDED_BYTES", 0)
    SAMPLE_ARTIFACT.save({"numbers": np.arange(9)})
    write_backup(tmp_path / "backup")
    with zipfile.ZipFile(tmp_path / "backup") as zip_file:
        assert SAMPLE_ARTIFACT.name not in zip_file.read("jobs_storedfile").decode()


@pytest.mark.parametrize("is_damaged", [False, True])
def test_changes_are_logged_after_restore(backup_path, is_damaged):
    rewrite_archive(backup_path, lambda name, data: b"" if is_damaged and name == "library_resource" else data)
    with pytest.raises(CommandError, match="nothing was restored") if is_damaged else nullcontext():
        call_command("restore", backup_path)
    mark = create_mark()
    resource = make_resource("Added later")
    assert find_changed_ids(mark) == [resource.pk]


def test_restore_preserves_id_sequences(tmp_path, ada, bob):
    Person.objects.filter(pk=bob.pk).delete()
    write_backup(tmp_path / "backup")
    call_command("flush", interactive=False)
    call_command("restore", tmp_path / "backup")
    assert make_user("newcomer").pk > bob.pk


def test_backup_is_a_snapshot_and_blocks_no_writer(tmp_path):
    def insert_chunk():
        Chunk.objects.create(file=StoredFile.objects.create(), data=b"written meanwhile")
        connection.close()

    insert_chunk()
    with ThreadPoolExecutor(1) as executor:
        write_backup(tmp_path / "backup", lambda done, total: executor.submit(insert_chunk).result(20))
    assert Chunk.objects.count() > 20
    call_command("restore", tmp_path / "backup")
    assert (StoredFile.objects.filter(name=None).count(), Chunk.objects.filter(file__name=None).count()) == (1, 1)


@pytest.mark.parametrize("make_row", [make_user, make_resource])
def test_restore_rejects_non_empty_database(backup_path, make_row):
    existing_row = make_row("existing")
    with pytest.raises(CommandError, match="Restore into an empty one"):
        call_command("restore", backup_path)
    assert [*Person.objects.all(), *Resource.objects.all()] == [existing_row]


def test_restore_rejects_corrupt_or_missing_file(backup_path):
    valid_bytes = backup_path.read_bytes()
    altered_bytes = valid_bytes.replace(b"NUMPY", b"NUMBY")
    for corrupt_bytes in (b"", b"id,title\n", valid_bytes[:-30], valid_bytes[: len(valid_bytes) // 2], altered_bytes):
        backup_path.write_bytes(corrupt_bytes)
        with pytest.raises(CommandError, match="is damaged or cut short"):
            call_command("restore", backup_path)
    with pytest.raises(CommandError, match="cannot be read: No such file"):
        call_command("restore", backup_path.with_name("missing"))


def test_failed_restore_rolls_back(backup_path):
    Discipline.objects.filter(slug="law").update(name="As it was")
    rewrite_archive(backup_path, lambda name, data: b"" if name == "library_resource" else data)
    with pytest.raises(CommandError, match="nothing was restored"):
        call_command("restore", backup_path)
    assert (Person.objects.count(), Discipline.load_names()["law"]) == (0, "As it was")


def test_restore_rejects_backup_from_later_release(backup_path):
    def add_unknown_migration(name, data):
        if name != archive.MANIFEST_NAME:
            return data
        manifest = json.loads(data)
        return json.dumps(manifest | {"migrations": [*manifest["migrations"], ["library", "9999_later"]]})

    rewrite_archive(backup_path, add_unknown_migration)
    with pytest.raises(CommandError, match="Upgrade first"):
        call_command("restore", backup_path)


def test_backup_overwrites_only_backups_and_atomically(backup_path):
    original_bytes, notes_path = backup_path.read_bytes(), backup_path.with_name("notes")
    with pytest.raises(ZeroDivisionError):
        write_backup(backup_path, lambda done, total: 1 / (5 - done))
    assert (backup_path.read_bytes(), list(backup_path.parent.iterdir())) == (original_bytes, [backup_path])
    notes_path.write_text("precious")
    for path, expected_error in (
        (notes_path, "not a backup"),
        (notes_path.parent, "is a directory"),
        (notes_path / "a", "Not a directory"),
    ):
        with pytest.raises(CommandError, match=expected_error):
            call_command("backup", path)
    write_backup(backup_path)
    assert (notes_path.read_text(), backup_path.read_bytes() != original_bytes) == ("precious", True)


@pytest.fixture
def _enable_automatic_backups(monkeypatch, settings, tmp_path):
    settings.BACKUP_DIR, settings.BACKUPS_KEPT = tmp_path / "backups", 2
    monkeypatch.setattr(automatic, "is_enabled", lambda: True)


@pytest.mark.usefixtures("_enable_automatic_backups")
def test_nightly_backup_rotates_expired_files(settings):
    settings.BACKUP_DIR.mkdir()
    names = [
        "before-migration-1.zip",
        "before-migration-2.zip",
        "mine.zip",
        "nightly-20200101.zip",
        "nightly-20200102.zip",
    ]
    for name in names:
        (settings.BACKUP_DIR / name).touch()
    for name in ("before-migration-1.zip", "mine.zip"):
        os.utime(settings.BACKUP_DIR / name, (0, time.time() - 31 * 86400))
    execute_job(create_nightly_backup.enqueue())
    *retained_paths, newest_path = sorted(settings.BACKUP_DIR.iterdir())
    assert [path.name for path in retained_paths] == ["before-migration-2.zip", "mine.zip", "nightly-20200102.zip"]
    assert archive.is_backup(newest_path)


@pytest.mark.usefixtures("_enable_automatic_backups")
def test_failed_nightly_backup_alerts_operator(settings, mailoutbox):
    settings.OPERATOR_EMAIL = "operator@example.org"
    settings.BACKUP_DIR.write_text("in the way")
    job = create_nightly_backup.enqueue()
    for _ in range(MAX_ATTEMPTS):
        execute_job(job)
    [message] = mailoutbox
    assert Job.objects.get().status == "failed"
    assert f"The directory {settings.BACKUP_DIR} cannot be created" in message.body
