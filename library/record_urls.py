"""The URLs of resources' records in the library's own catalogue, from each source's URL template."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet, Value

from jobs.prepared_queries import PreparedQuery
from library.importing.holdings import LIVE
from library.importing.identity import is_derived_key
from library.links import build_access_url
from library.lookups import InArray
from library.models.imports import FileSource, Holding, Import, Source, UnnamedSource
from library.models.resources import Alias, Resource, split_values
from library.url_templates import expand_url_template

OAI_KEY_PREFIX = "oai:"


class SourceTemplate(NamedTuple):
    key_prefix: str
    url_template: str


def build_record_urls(resources: Iterable[Resource]) -> dict[int, str]:
    """Return the catalogue URL of each of `resources` that has one, by id, in at most three queries.

    A merged resource links to the first of its records that a source with a template still holds.
    """
    available_resources = [resource for resource in resources if resource.pk and not resource.withdrawn]
    if not available_resources or (templates := _TemplateIndex()).is_empty:
        return {}
    keys_by_resource = {resource.pk: [resource.key] for resource in available_resources}
    number_by_key: dict[str, str] = {}
    for resource_id, key, record_key in _fetch_aliases(keys_by_resource):
        if record_key:
            number_by_key.setdefault(record_key, key)
        else:
            keys_by_resource[resource_id].append(key)
    withdrawals_by_key: dict[str, dict[str, str]] = defaultdict(dict)
    for key, origin, withdrawal in _fetch_holdings([key for keys in keys_by_resource.values() for key in keys]):
        withdrawals_by_key[key][origin] = withdrawal

    def iterate_urls(resource: Resource) -> Iterator[str]:
        for key in keys_by_resource[resource.pk]:
            for template in templates.find_templates(key, withdrawals_by_key[key]):
                yield _build_record_url(template, resource, key, number_by_key.get(key, key))

    return {
        resource.pk: url for resource in available_resources if (url := next(filter(None, iterate_urls(resource)), ""))
    }


def build_get_it_urls(resources: Iterable[Resource]) -> dict[int, str]:
    """Return the target of "Get it" for each of `resources` that has one, by id: its record or else its access URL."""
    saved_resources = [resource for resource in resources if resource.pk]
    record_urls = build_record_urls(saved_resources)
    return {
        resource.pk: url
        for resource in saved_resources
        if (url := record_urls.get(resource.pk) or build_access_url(resource))
    }


class _TemplateIndex:
    """The templates of all sources, loaded in one query."""

    def __init__(self) -> None:
        self._by_origin: dict[str, SourceTemplate] = {}
        # A key with another system's prefix must not get the template for keys without a prefix.
        self._by_prefix = {OAI_KEY_PREFIX: ""}
        for model_name, pk, prefix, url_template in _fetch_templates():
            if model_name == UnnamedSource.__name__:
                self._by_prefix[prefix] = url_template
            elif model_name != Import.__name__:
                source = Source(pk=pk) if model_name == Source.__name__ else FileSource(pk=pk)
                self._by_origin[source.origin] = SourceTemplate(prefix, url_template)
            self._by_prefix.setdefault(prefix, "")

    @property
    def is_empty(self) -> bool:
        return not any(self._by_prefix.values()) and not any(row.url_template for row in self._by_origin.values())

    def find_templates(self, key: str, withdrawal_by_origin: dict[str, str]) -> list[SourceTemplate]:
        """Return the templates of the sources that hold `key`, or that of its prefix if no source has listed it."""
        if withdrawal_by_origin:
            live_origins = (origin for origin, withdrawal in withdrawal_by_origin.items() if withdrawal == LIVE)
            return [self._by_origin[origin] for origin in live_origins if origin in self._by_origin]
        prefix = max((prefix for prefix in self._by_prefix if key.startswith(prefix)), key=len, default="")
        return [SourceTemplate(prefix, self._by_prefix.get(prefix, ""))]


@PreparedQuery
def _fetch_templates() -> QuerySet[Any, tuple[str, int, str, str]]:
    """Return the model name, id, key prefix and URL template of each source, and the prefixes of imports."""
    source_rows = (
        model.objects.order_by().values_list(Value(model.__name__), "pk", "prefix", "record_url")
        for model in (Source, FileSource, UnnamedSource)
    )
    prefixed_imports = Import.objects.filter(started=True).exclude(prefix="").order_by()
    import_rows = prefixed_imports.values_list(Value(Import.__name__), Value(0), "prefix", Value(""))
    return import_rows.union(*source_rows).order_by()


@PreparedQuery
def _fetch_aliases(resource_ids: Collection[int]) -> QuerySet[Alias, tuple[int, str, str]]:
    aliases = Alias.objects.filter(InArray("resource", resource_ids)).order_by("pk")
    return aliases.values_list("resource", "key", "record_key")


@PreparedQuery
def _fetch_holdings(keys: Collection[str]) -> QuerySet[Holding, tuple[str, str, str]]:
    return Holding.objects.filter(InArray("key", keys)).order_by("origin").values_list("key", "origin", "withdrawal")


def _build_record_url(template: SourceTemplate, resource: Resource, key: str, number: str) -> str:
    """Return the URL of the record `key`, whose second number is `number`. The source knows no derived key."""
    key, number = ("" if is_derived_key(text) else text.removeprefix(template.key_prefix) for text in (key, number))
    values = {
        "key": key or number,
        "number": number,
        "local_id": key.rpartition(":")[2],
        "isbn": next(iter(split_values(resource.isbn)), ""),
        "doi": resource.doi,
    }
    return expand_url_template(template.url_template, values)
