"""The facets of a search, which are type, discipline and language, and the filters on them."""

from collections.abc import Collection
from dataclasses import dataclass

from library.degrees import StoredDegrees

FACETS = ("type", "discipline", "language")
FACET_FIELDS = ("type", "degrees", "language")
"""The field of `Resource` from which each of FACETS is derived."""
SLUG_SEPARATOR = " "

type FacetCounts = dict[str, list[tuple[str, int]]]


@dataclass(frozen=True)
class Filters:
    facet_values: dict[str, Collection[str]]
    """The accepted values of each facet that is filtered."""
    year_from: int | None
    year_to: int | None

    @property
    def has_year_range(self) -> bool:
        return self.year_from is not None or self.year_to is not None


def build_facet_values(resource_type: str, degrees: StoredDegrees, language: str) -> tuple[str, str, str]:
    """Return the FACETS values for a resource's FACET_FIELDS. That of "discipline" joins every slug above level 0."""
    return resource_type, SLUG_SEPARATOR.join(sorted(slug for slug, level, _source in degrees if level)), language


def split_facet_value(facet_name: str, value: str) -> list[str]:
    return value.split(SLUG_SEPARATOR) if facet_name == "discipline" else [value]
