"""Applies one batch of records to the resources that they match."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from library.batch_writes import build_resource
from library.formats import limits
from library.formats.errors import InvalidRecordError
from library.formats.records import Entry, Record, Rejection, Withdrawal
from library.importing.holdings import HoldingIndex, update_availability
from library.importing.identity import derive_former_key, derive_key, is_derived_key, is_different_work
from library.importing.matching import AliasRow, ResourceIndex, collect_dois
from library.importing.report import ImportReport
from library.importing.similarity import are_titles_similar
from library.importing.stores import DatabaseStore, DryRunStore
from library.importing.updating import get_state, initialize_resource, update_resource
from library.languages import update_detected_language
from library.models.imports import Holding
from library.models.resources import Resource

MAX_REPORTED_TITLE_LENGTH = 100


@dataclass
class ImportState:
    """The options of `import_records`, and what its batches share."""

    prefix: str
    origin: str
    trust_keys: bool
    report: ImportReport = field(default_factory=ImportReport)
    seen_derived_keys: set[str] = field(default_factory=set)
    """Derived keys of the resources that this import has already added or matched."""

    def add_prefix(self, key: str) -> str:
        return self.prefix + key if self.prefix and not is_derived_key(key) else key


def import_batch(entries: Sequence[Entry], state: ImportState, store: DatabaseStore | DryRunStore) -> list[str]:
    """Import `entries` in one transaction. Return the keys of the holdings that they renewed."""
    keys = {key for entry in entries for key in _list_lookup_keys(entry, state)}
    dois = collect_dois(entry for entry in entries if isinstance(entry, Record) and _may_have_derived_key(entry))
    with store.begin_batch(keys, dois) as (index, holdings):
        batch = _Batch(state, index, holdings)
        for entry in entries:
            batch.import_entry(entry)
        batch.detect_new_languages()
        changed_resources = batch.list_changed_resources()
        store.save_batch(changed_resources, batch.new_aliases, holdings.changed_rows)
    batch.report_changes(changed_resources)
    return [key for key, origin, _withdrawal in holdings.changed_rows if origin == state.origin]


def _may_have_derived_key(record: Record) -> bool:
    """Return whether `record` has no key, or a system's number as its key, which the first release did not read."""
    return not record.key or record.key in record.aliases


def _list_lookup_keys(entry: Entry, state: ImportState) -> Iterator[str]:
    if entry.key:
        yield state.add_prefix(entry.key)
    if isinstance(entry, Record) and (entry.aliases or not entry.key):
        yield from map(state.add_prefix, entry.aliases)
        if _may_have_derived_key(entry):
            yield from (derive_key(entry.values), derive_former_key(entry))


class _Batch:
    def __init__(self, state: ImportState, index: ResourceIndex, holdings: HoldingIndex) -> None:
        self._state, self._report, self._index, self._holdings = state, state.report, index, holdings
        self.new_aliases: list[AliasRow] = []
        self._initial_states: dict[str, tuple[Resource, list[Any] | None]] = {}
        """By key, each resource and its state before the batch (None for a new resource)."""
        self._update_counts: Counter[str] = Counter()
        """By key, the number of records that changed the resource."""
        self._availability_changes: dict[str, Record] = {}
        """By key, the record that withdrew or restored the resource, unless a later one reversed that."""

    def import_entry(self, entry: Entry) -> None:
        if isinstance(entry, Rejection):
            self._reject(entry)
            return
        key = self._resolve_key(entry)
        try:
            resource = self._index.find_by_key(key) or (None if entry.key else self._index.find_by_doi(entry))
            resource = self._update_resource(resource, entry, key) if resource else self._create_resource(entry, key)
        except InvalidRecordError as error:
            self._reject(Rejection(entry.location, str(error), entry.key))
            return
        if resource:
            for warning in entry.warnings:
                self._report.warnings.append((entry.location, warning))
            if is_derived_key(resource.key):
                self._state.seen_derived_keys.add(resource.key)

    def detect_new_languages(self) -> None:
        """Detect the languages of the new resources. In one loop, the detector stays in the processor's cache."""
        for resource, state in self._initial_states.values():
            if state is None:
                update_detected_language(resource)

    def list_changed_resources(self) -> list[Resource]:
        aliased_keys = {alias.resource_key for alias in self.new_aliases}
        return [
            resource
            for resource, state in self._initial_states.values()
            if state is None or state != get_state(resource) or resource.key in aliased_keys
        ]

    def report_changes(self, changed_resources: Sequence[Resource]) -> None:
        """Count the updates, of which those that cancel each other out are unchanged, and name the withdrawals."""
        updated_count = sum(self._update_counts[resource.key] for resource in changed_resources)
        self._report.updated += updated_count
        self._report.unchanged += self._update_counts.total() - updated_count
        for key, record in self._availability_changes.items():
            resource = self._initial_states[key][0]
            description = f"“{resource.title[:MAX_REPORTED_TITLE_LENGTH]}” ({key})."
            if resource.withdrawn:
                reason = Holding.Withdrawal(record.withdrawal).label
                self._report.withdrawals.append((record.location, f"{description} {reason}"))
            else:
                self._report.restorations.append((record.location, description))

    def _reject(self, rejection: Rejection) -> None:
        """Report `rejection`. Its record is still in the source, so a full dump must not withdraw it."""
        self._report.rejections.append(rejection)
        if rejection.key:
            key = self._index.get_record_key(self._state.add_prefix(rejection.key))
            self._holdings.mark_seen(key, self._state.origin)

    def _resolve_key(self, record: Record) -> str:
        """Return the key under which `record` is stored, or its own key if it is new."""
        if not record.key:
            return derive_former_key(record) if self._index.find_by_former_key(record) else derive_key(record.values)
        own_key = self._state.add_prefix(record.key)
        if not record.aliases:
            return self._index.get_record_key(own_key)
        numbers = [self._state.add_prefix(alias) for alias in record.aliases]
        # Without a title, a match with the key of another record could not be recognized as a coincidence.
        numbers = [key for key in numbers if "title" in record.values or self._index.get_record_key(key) != key]
        for key in map(self._index.get_record_key, (own_key, *numbers)):
            if (resource := self._index.find_by_key(key)) and not _is_other_work(record, resource):
                return key
        if _may_have_derived_key(record) and not self._index.find_by_key(own_key):
            return self._index.find_unnumbered_key(record) or own_key
        return self._index.get_record_key(own_key)

    def _create_resource(self, record: Record, key: str) -> Resource | None:
        """Return an unsaved resource for `record`, or None if it is suppressed or only names a deletion."""
        if len(key) > limits.MAX_KEY_LENGTH:
            raise InvalidRecordError(_("The key is longer than the limit of %d characters.") % limits.MAX_KEY_LENGTH)
        is_suppressed = bool(record.withdrawn) and record.withdrawal == Withdrawal.SUPPRESSED
        if is_suppressed or "title" not in record.values:
            if not record.withdrawn or record.is_librarian_decision:
                raise InvalidRecordError(_("The record has no title, and no resource has the key “%s”.") % key)
            self._holdings.mark_seen(key, self._state.origin, record.withdrawal)
            self._report.unchanged += 1
            self._report.suppressed_count += is_suppressed
            return None
        resource = build_resource(key)
        self._holdings.set_flag(key, is_flagged=False)  # A deleted resource may have had the key.
        initialize_resource(resource, record)
        self._index.add_resource(resource)
        if record.aliases:
            self._add_aliases(resource, record, key)
        self._update_availability(resource, record, key)
        self._initial_states[key] = (resource, None)
        self._report.added += 1
        return resource

    def _update_resource(self, resource: Resource, record: Record, key: str) -> Resource:
        is_trusted = self._state.trust_keys and not self._holdings.is_held_by_other(key, self._state.origin)
        if record.key and not is_trusted and _is_other_work(record, resource):
            message = _("The key “%(key)s” belongs to another work, “%(title)s”. Give this source's keys a prefix.")
            title = resource.title[:MAX_REPORTED_TITLE_LENGTH]
            raise InvalidRecordError(message % {"key": self._state.add_prefix(record.key), "title": title})
        previous_state, was_withdrawn = get_state(resource), resource.withdrawn
        self._initial_states.setdefault(resource.key, (resource, previous_state))
        if skipped_fields := update_resource(resource, record, overwrite=self._is_authoritative(record, key, resource)):
            warning = _("A librarian's correction was kept: %s.") % ", ".join(skipped_fields)
            self._report.warnings.append((record.location, warning))
        self._index.add_resource(resource)
        has_new_alias = self._add_aliases(resource, record, key)
        if self._index.find_by_key(key):
            self._update_availability(resource, record, key)
        elif is_derived_key(resource.key):
            self._update_availability(resource, record, resource.key)
        if resource.withdrawn != was_withdrawn and not self._availability_changes.pop(resource.key, None):
            self._availability_changes[resource.key] = record
        if has_new_alias or get_state(resource) != previous_state:
            self._update_counts[resource.key] += 1
        else:
            self._report.unchanged += 1
        return resource

    def _update_availability(self, resource: Resource, record: Record, key: str) -> None:
        merged_keys = self._index.get_merged_keys(resource)
        update_availability(
            resource, record, self._holdings, key=key, merged_keys=merged_keys, origin=self._state.origin
        )

    def _add_aliases(self, resource: Resource, record: Record, key: str) -> bool:
        """Make the unused numbers of `record` aliases of its stored `key`. Return whether there were any."""
        alias_count = len(self.new_aliases)
        for number in dict.fromkeys(map(self._state.add_prefix, filter(None, (record.key, *record.aliases)))):
            owner = self._index.find_by_key(number)
            if not owner and len(number) <= limits.MAX_KEY_LENGTH:
                self.new_aliases.append(AliasRow(number, resource.key, key))
                self._index.add_alias(self.new_aliases[-1])
            elif owner and owner.key != resource.key:
                message = _("The record's number “%(key)s” already names “%(title)s”, so loans under it go there.")
                details = {"key": number, "title": owner.title[:MAX_REPORTED_TITLE_LENGTH]}
                self._report.warnings.append((record.location, message % details))
        return len(self.new_aliases) > alias_count

    def _is_authoritative(self, record: Record, key: str, resource: Resource) -> bool:
        """Return whether `record` may overwrite `resource`. Records from other sources only set blank fields."""
        if record.key:
            return resource.key == key or record.is_librarian_decision
        if not is_derived_key(resource.key) or resource.key in self._state.seen_derived_keys:
            return False
        return resource.key == key or are_titles_similar(record.values["title"], resource.title)


def _is_other_work(record: Record, resource: Resource) -> bool:
    was_misread = record.former_values.get("title") == resource.title
    return not was_misread and is_different_work(record.values, resource)
