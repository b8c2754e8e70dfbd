"""Import of a library's loan history, or of ratings from another system."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from accounts.former_usernames import FormerUsernameIndex
from accounts.models.people import Erasure
from accounts.usernames import UsernameIndex, clean_username
from jobs.queue import ProgressCallback, ignore_progress
from library.formats.record_numbers import list_number_spellings
from library.formats.tables import Row
from library.models.resources import load_ids_by_key
from library.write_pacing import WritePacer
from recommender.history.dates import DateParser
from recommender.history.rows import (
    COLUMNS,
    MAX_USE_COUNT,
    is_anonymised,
    parse_boolean,
    parse_integer,
    read_feedback_rows,
)
from recommender.history.upsert import UpsertRow, upsert_feedback
from recommender.interests.tasks import recluster_interests
from recommender.models.feedback import is_positive_rating
from recommender.privacy.retention import compute_cutoff

RECORDS_PER_TRANSACTION = 5000
USERS_PER_TRANSACTION = 200
NOON_UTC = time(12, tzinfo=UTC)


class FeedbackRecord(NamedTuple):
    """One validated row of the file."""

    username: str
    resource_id: int
    rating: int | None
    use_count: int
    date_text: str
    saved: bool
    dismissed: bool
    on_file: bool
    release_date: date | None
    """The last day on which the row's username belonged to someone else."""


type RecordsByUsername = dict[str, list[FeedbackRecord]]


@dataclass
class ImportReport:
    row_count: int = 0
    erased_count: int = 0
    """Rows skipped because their user has erased their history."""
    expired_count: int = 0
    """Rows skipped because they are older than a retention period."""
    anonymised_count: int = 0
    """Rows skipped because the library system has removed their user."""
    reassigned_count: int = 0
    """Rows skipped because they may belong to a former holder of their username."""
    rejected_count: int = 0
    created_account_count: int = 0
    ignored_columns: Sequence[str] = ()
    """Reported because ratings under another column name would be imported as unrated use."""
    used_aliases: dict[str, str] = field(default_factory=dict)
    """The library system's name for each column that was read under one."""

    @property
    def imported_count(self) -> int:
        skipped_count = self.erased_count + self.expired_count + self.anonymised_count + self.reassigned_count
        return self.row_count - skipped_count - self.rejected_count

    def __str__(self) -> str:
        counts = {
            "expired": self.expired_count,
            "anonymised": self.anonymised_count,
            "reassigned": self.reassigned_count,
        }
        optional_text = "".join(f"{count} left out as {reason}, " for reason, count in counts.items() if count)
        return (
            f"{self.row_count} found, {self.imported_count} imported, "
            f"{self.erased_count} left out as erased, {optional_text}{self.rejected_count} rejected"
        )


def import_feedback(
    path: Path,
    on_rejection: Callable[[str, str], None],
    *,
    day_first: bool | None = None,
    prefix: str = "",
    anonymous_users: Collection[str] = (),
    progress: ProgressCallback = ignore_progress,
) -> ImportReport:
    """Parse all of `path`, then store it. `on_rejection(location, cause)` is called for each invalid row.

    `prefix` is prepended to the resource keys. The rows of `anonymous_users` are skipped as anonymised.
    """
    parser, report = _RecordParser(DateParser(day_first), prefix), ImportReport()
    records_by_username: RecordsByUsername = {}
    anonymous_names = {name.casefold() for name in anonymous_users}
    for row in read_feedback_rows(path, report.used_aliases):
        if not report.row_count:
            read_columns = {*COLUMNS, *report.used_aliases.values()}
            report.ignored_columns = [column for column in row.cells if column not in read_columns]
        report.row_count += 1
        if not row.error and (is_anonymised(row) or row.cells["user"].casefold() in anonymous_names):
            report.anonymised_count += 1
            continue
        try:
            record = parser.parse_row(row)
        except ValueError as error:
            report.rejected_count += 1
            on_rejection(row.location, str(error))
        else:
            records_by_username.setdefault(record.username, []).append(record)
        progress(report.row_count, 0)
    parser.date_parser.resolve_order()

    for records in records_by_username.values():
        own_records = [record for record in records if not _is_of_former_holder(record, parser.date_parser)]
        report.reassigned_count += len(records) - len(own_records)
        records[:] = own_records
    retained_records = {
        username: records
        for username, all_records in records_by_username.items()
        if (records := _apply_retention(all_records, parser))
    }
    processed_count, retained_count = 0, sum(map(len, retained_records.values()))
    report.expired_count = sum(map(len, records_by_username.values())) - retained_count
    pacer = WritePacer()
    for batch in _batch_by_user(retained_records):
        pacer.pause_if_shared()
        erased_count, created_account_count = _store_batch(batch, parser.username_index, parser.date_parser)
        report.erased_count += erased_count
        report.created_account_count += created_account_count
        processed_count += sum(map(len, batch.values()))
        progress(processed_count, retained_count)
    if report.imported_count:
        recluster_interests.enqueue()
    return report


class _RecordParser:
    def __init__(self, date_parser: DateParser, prefix: str) -> None:
        self._prefix = prefix
        self.date_parser, self.username_index = date_parser, UsernameIndex()
        self._resource_ids = load_ids_by_key()
        self._erased_digests = set(Erasure.objects.values_list("digest", flat=True))
        self._former_usernames = FormerUsernameIndex()
        self._release_dates: dict[str, date | None] = {}
        self._usernames_by_text: dict[str, str] = {}
        self._usernames_by_identity: dict[int | str, str] = {}

    def parse_row(self, row: Row) -> FeedbackRecord:
        """Validate `row`. Raise `ValueError` with the cause if it must be rejected."""
        cells = row.cells
        if row.error:
            raise ValueError(row.error)
        resource_id = self._get_resource_id(cells["resource"])
        if date_text := cells.get("date", ""):
            self.date_parser.add_date(date_text, row.location)
        rating = parse_integer(cells.get("rating", ""), "rating", 1, 5)
        use_count = parse_integer(cells.get("count", ""), "count", 0, MAX_USE_COUNT) or 0
        saved, dismissed = parse_boolean(cells.get("saved", "")), parse_boolean(cells.get("dismissed", ""))
        if cells.get("imported"):
            on_file = parse_boolean(cells["imported"])
        else:
            on_file = bool(use_count) or not (rating or saved or dismissed)
        username = self._canonicalize_username(cells["user"])
        # An undated record would be imported again after each deletion.
        if not date_text and on_file and settings.LOAN_RETENTION:
            raise ValueError("A loan needs a date, because BOOKWHEEL_LOAN_RETENTION_DAYS is set.")
        if not date_text and settings.UNCLAIMED_RETENTION and not self.username_index.find_user_id(username):
            raise ValueError(
                "A row of an unknown user needs a date, because BOOKWHEEL_UNCLAIMED_RETENTION_DAYS is set."
            )
        release_date = self._release_dates[cells["user"]]
        return FeedbackRecord(
            username, resource_id, rating, use_count, date_text, saved, dismissed, on_file, release_date
        )

    def _get_resource_id(self, key: str) -> int:
        for spelling in list_number_spellings(key):
            if resource_id := self._resource_ids.get(self._prefix + spelling):
                return resource_id
        raise ValueError(f"No resource has the key “{self._prefix}{key[:60]}”.")

    def _canonicalize_username(self, text: str) -> str:
        """Return the file's first spelling of the user that `text` identifies, so that their rows are grouped.

        An erased username is not grouped with the user's other usernames, because only its own rows are skipped.
        """
        if text not in self._usernames_by_text:
            username = clean_username(text)
            is_erased = Erasure.compute_digest(username) in self._erased_digests
            user_id = None if is_erased else self.username_index.find_user_id(username)
            self._release_dates[text] = self._former_usernames.find_release_date(username, user_id)
            identity = user_id or username.casefold()
            self._usernames_by_text[text] = self._usernames_by_identity.setdefault(identity, username)
        return self._usernames_by_text[text]


def _is_of_former_holder(record: FeedbackRecord, date_parser: DateParser) -> bool:
    """Return whether the username of `record` was reassigned, and `record` is undated or not from a later day."""
    return record.release_date is not None and _get_sort_date(date_parser, record) <= record.release_date


def _apply_retention(records: list[FeedbackRecord], parser: _RecordParser) -> list[FeedbackRecord]:
    """Return one user's `records` without what `privacy.retention` would delete, so that no import restores it."""
    account_cutoff, loan_cutoff = compute_cutoff(settings.UNCLAIMED_RETENTION), compute_cutoff(settings.LOAN_RETENTION)
    get_date = partial(_get_sort_date, parser.date_parser)
    if loan_cutoff:
        retained_records = []
        for record in sorted(records, key=get_date):
            if not record.on_file or get_date(record) >= loan_cutoff:
                retained_records.append(record)
            elif record.rating or record.saved or record.dismissed:
                retained_records.append(record._replace(on_file=False, use_count=0, date_text=""))
        records = retained_records
    if account_cutoff and all(get_date(record) < account_cutoff for record in records):
        return [record for record in records if parser.username_index.find_user_id(record.username)]
    return records


def _get_sort_date(date_parser: DateParser, record: FeedbackRecord) -> date:
    return date_parser.get_date(record.date_text) if record.date_text else date.min


def _batch_by_user(records_by_username: RecordsByUsername) -> Iterator[RecordsByUsername]:
    """Yield batches of whole users that are small enough for one short transaction."""
    batch: RecordsByUsername = {}
    record_count = 0
    for username, records in records_by_username.items():
        batch[username] = records
        record_count += len(records)
        if record_count >= RECORDS_PER_TRANSACTION or len(batch) >= USERS_PER_TRANSACTION:
            yield batch
            batch, record_count = {}, 0
    if batch:
        yield batch


@transaction.atomic
def _store_batch(batch: RecordsByUsername, username_index: UsernameIndex, date_parser: DateParser) -> tuple[int, int]:
    """Store `batch`. Return the number of records skipped for erased users, and the number of accounts created."""
    digests = {username: Erasure.compute_digest(username) for username in batch}
    erasures = Erasure.objects.in_bulk(digests.values())
    existing_ids = {
        username: username_index.find_user_id(username) for username in batch if digests[username] not in erasures
    }
    user_ids = {username: pk or username_index.create_user(username) for username, pk in existing_ids.items()}
    upsert_feedback(
        row for username, pk in user_ids.items() for row in _merge_records(pk, batch[username], date_parser)
    )
    erased_count = sum(len(records) for username, records in batch.items() if username not in user_ids)
    return erased_count, list(existing_ids.values()).count(None)


def _merge_records(user_id: int, records: list[FeedbackRecord], date_parser: DateParser) -> Iterator[UpsertRow]:
    """Yield one row per resource, with the sum of the use counts and the latest rating, date and flags.

    Among several loans of one resource, a row without a count is one use.
    """
    use_counts: Counter[int] = Counter()
    loan_counts = Counter(record.resource_id for record in records if record.on_file)
    latest_records: dict[int, FeedbackRecord] = {}
    latest_ratings, on_file_ids = {}, set()
    for record in sorted(records, key=partial(_get_sort_date, date_parser)):
        latest_records[record.resource_id] = record
        is_repeated_loan = record.on_file and loan_counts[record.resource_id] > 1
        use_counts[record.resource_id] += record.use_count or is_repeated_loan
        if record.rating:
            latest_ratings[record.resource_id] = record.rating
        if record.on_file:
            on_file_ids.add(record.resource_id)
    now = timezone.now()
    for resource_id, record in latest_records.items():
        latest_date = date_parser.get_date(record.date_text) if record.date_text else None
        is_saved, change_time = record.saved and not record.dismissed, now
        if is_saved and latest_date:  # The time of a save is `changed`, and not `date`.
            change_time = min(datetime.combine(latest_date, NOON_UTC), now)
        yield UpsertRow(
            user_id,
            resource_id,
            latest_ratings.get(resource_id),
            min(use_counts[resource_id], MAX_USE_COUNT),
            connection.ops.adapt_datefield_value(latest_date),
            saved=is_saved,
            dismissed=record.dismissed and not is_positive_rating(latest_ratings.get(resource_id)),
            on_file=resource_id in on_file_ids,
            changed=connection.ops.adapt_datetimefield_value(change_time),
        )
