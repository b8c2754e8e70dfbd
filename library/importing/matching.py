"""Lookup of the resources that records describe, by key, alias or DOI."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import batched
from typing import NamedTuple

from django.db.models import Q, QuerySet

from library.formats.records import Record
from library.importing.identity import (
    derive_former_key,
    derive_key,
    is_derived_key,
    is_different_work,
    is_doi_collision,
    is_former_reading,
)
from library.lookups import InArray
from library.models.resources import Alias, Resource

BATCH_SIZE = 2500


class AliasRow(NamedTuple):
    key: str
    resource_key: str
    record_key: str
    """See `Alias.record_key`."""


class ResourceIndex:
    """An in-memory index of the `resources` that have one of `keys` (as key or alias) or one of `dois`."""

    def __init__(self, resources: QuerySet[Resource], keys: Collection[str], dois: Collection[str]) -> None:
        self._resources_by_key: dict[str, Resource] = {}
        self._keys_by_doi: dict[str, dict[str, None]] = defaultdict(dict)
        self._aliases_by_key: dict[str, AliasRow] = {}
        self._aliases_by_resource: dict[str, list[AliasRow]] = defaultdict(list)
        aliased_ids = list(Alias.objects.filter(InArray("key", keys)).values_list("resource", flat=True))
        condition = Q(InArray("key", keys)) | Q(pk__in=aliased_ids) | Q(doi__in=dois)
        matches = list(resources.filter(condition).order_by("pk"))
        for resource in matches:
            self.add_resource(resource)
        for row in Alias.objects.filter(resource__in=matches).values_list("key", "resource__key", "record_key"):
            self.add_alias(AliasRow(*row))

    @property
    def keys(self) -> Collection[str]:
        """The keys of the indexed resources, and their aliases."""
        return self._resources_by_key.keys() | self._aliases_by_key.keys()

    def add_alias(self, alias: AliasRow) -> None:
        self._aliases_by_key[alias.key] = alias
        self._aliases_by_resource[alias.resource_key].append(alias)

    def get_record_key(self, key: str) -> str:
        """Return the key of the record whose second number is `key`, or `key` itself if it is no second number."""
        return alias.record_key if (alias := self._aliases_by_key.get(key)) and alias.record_key else key

    def get_merged_keys(self, resource: Resource) -> list[str]:
        """Return the key of each record that `resource` consists of."""
        aliases = self._aliases_by_resource.get(resource.key, ())
        return [resource.key, *[alias.key for alias in aliases if not alias.record_key]]

    def add_resource(self, resource: Resource) -> None:
        self._resources_by_key[resource.key] = resource
        if resource.doi:
            self._keys_by_doi[resource.doi][resource.key] = None

    def find_by_key(self, key: str) -> Resource | None:
        return self._resources_by_key.get(alias.resource_key if (alias := self._aliases_by_key.get(key)) else key)

    def find_unnumbered_key(self, record: Record) -> str | None:
        """Return the derived key under which `record` was stored before its number was read, or None.

        Records with different numbers stay separate, so a derived key that already has a number does not match.
        """
        if "title" not in record.values:
            return None
        doi_match = self.find_by_doi(record)
        former_key = derive_former_key(record) if self.find_by_former_key(record) else ""
        for key in (former_key, derive_key(record.values), doi_match.key if doi_match else ""):
            resource = self.find_by_key(key) if is_derived_key(key) else None
            if resource and all(alias.record_key != key for alias in self._aliases_by_resource[resource.key]):
                return key
        return None

    def find_by_former_key(self, record: Record) -> Resource | None:
        """Return the resource that the first release made of `record`, if that release derived another key for it."""
        key = derive_former_key(record)
        resource = self.find_by_key(key) if key else None
        return resource if resource and (resource.key != key or is_former_reading(record, resource)) else None

    def find_by_doi(self, record: Record) -> Resource | None:
        """Return the oldest resource that matches `record` by DOI, preferring one that is not withdrawn."""
        doi = record.values.get("doi", "")
        candidates = (self._resources_by_key[key] for key in self._keys_by_doi.get(doi, ()))
        matches = (
            resource for resource in candidates if resource.doi == doi and not is_doi_collision(record.values, resource)
        )
        return min(matches, key=lambda resource: resource.withdrawn, default=None)


def collect_dois(records: Iterable[Record]) -> set[str]:
    """Return the DOIs of the `records` that have a title, which a DOI match needs for verification."""
    return {record.values["doi"] for record in records if "doi" in record.values and "title" in record.values}


def match_records(records: Sequence[Record]) -> list[Resource | None]:
    """Return, for each of `records`, the resource with the same key, derived key or DOI, or None."""
    matches: list[Resource | None] = []
    for batch in batched(records, BATCH_SIZE):
        derived_keys = [derive_key(record.values) for record in batch]
        keys = {*derived_keys, *map(derive_former_key, batch), *(record.key for record in batch)}
        index = ResourceIndex(Resource.objects.all(), keys, collect_dois(batch))
        matches += [_match_record(index, record, key) for record, key in zip(batch, derived_keys, strict=True)]
    return matches


def _match_record(index: ResourceIndex, record: Record, derived_key: str) -> Resource | None:
    resource = index.find_by_key(record.key)
    if resource and not is_different_work(record.values, resource):
        return resource
    if "title" not in record.values:
        return None
    return index.find_by_former_key(record) or index.find_by_key(derived_key) or index.find_by_doi(record)
