"""The lookup of the catalogue's editions, versions and duplicate records of users' publications."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from types import SimpleNamespace

from django.db import transaction
from django.db.models.functions import Coalesce

from accounts.models.people import Person
from library.duplicates.comparison import (
    FINGERPRINT_FIELDS,
    SUBTITLE_SEPARATOR,
    WorkFingerprint,
    extract_main_title,
    get_duplicate_reason,
    is_same_work,
)
from library.importing.similarity import has_author_mismatch
from library.models.resources import Resource
from library.search.documents import list_titles
from library.search.filtering import find_ids_by_titles
from library.tokens.hashing import EDITION_PATTERN
from recommender.data.user_feedback import load_feedback_ids
from recommender.models.publications import Edition, Publication

MAX_UNLINKED_PUBLICATIONS = 400
WORK_BATCH_SIZE = 100
RESOURCE_BATCH_SIZE = 5000


@dataclass(frozen=True)
class Work:
    fingerprint: WorkFingerprint
    main_titles: frozenset[str]
    """The normalized title and other titles, without subtitles and edition statements."""

    @classmethod
    def from_resource(cls, resource: Resource) -> Work:
        return cls(WorkFingerprint.from_values(vars(resource)), _extract_main_titles(resource))

    @property
    def blocking_keys(self) -> set[str]:
        return {*self.main_titles, self.fingerprint.doi} - {""}

    def is_same_work(self, other: Work) -> bool:
        """Return whether `other` is certainly this work. A shared DOI overrides the names, as authors change theirs."""
        first, second = self.fingerprint, other.fingerprint
        if first.doi and first.doi == second.doi:
            first = replace(first, names="", first_surname="")
        return bool(get_duplicate_reason(first, second)) or is_same_work(first, second)

    def may_be_edition(self, other: Work) -> bool:
        """Return whether `other` is this work, has its DOI, or shares a main title and an author."""
        if self.fingerprint.doi and self.fingerprint.doi == other.fingerprint.doi:
            return True
        names = self.fingerprint.names, other.fingerprint.names
        shares_title = not self.main_titles.isdisjoint(other.main_titles)
        return (shares_title and all(names) and not has_author_mismatch(*names)) or self.is_same_work(other)


class WorkIndex:
    """An in-memory index of the works in `resources`, which may be unsaved."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self._works: list[Work] = []
        self._indices_by_key = defaultdict[str, list[int]](list)
        for resource in resources:
            self.add_work(resource)

    def add_work(self, resource: Resource) -> None:
        work = Work.from_resource(resource)
        for key in work.blocking_keys:
            self._indices_by_key[key].append(len(self._works))
        self._works.append(work)

    def has_same_work(self, resource: Resource) -> bool:
        """Return whether one of the works is certainly `resource`, or has the same citation."""
        work = Work.from_resource(resource)
        others = (self._works[index] for index in self._find_candidate_indices(work))
        return any(other == work or other.is_same_work(work) for other in others)

    def find_indices(self, resource: Resource) -> list[int]:
        """Return the index of each work of which `resource` may be an edition."""
        work = Work.from_resource(resource)
        return [index for index in self._find_candidate_indices(work) if self._works[index].may_be_edition(work)]

    def _find_candidate_indices(self, work: Work) -> list[int]:
        return sorted({index for key in work.blocking_keys for index in self._indices_by_key.get(key, ())})


def find_editions(works: Sequence[Resource]) -> list[list[Resource]]:
    """Return, for each of `works`, the resources that may be editions of it. They have only the compared fields."""
    editions: list[list[Resource]] = []
    for batch in batched(works, WORK_BATCH_SIZE):
        work_index, batch_editions = WorkIndex(batch), [list[Resource]() for _work in batch]
        for candidate in _load_candidates(batch):
            for index in work_index.find_indices(candidate):
                batch_editions[index].append(candidate)
        editions += batch_editions
    return editions


def find_same_resource(work: Resource, editions: Iterable[Resource]) -> Resource | None:
    """Return the best of `editions` that is certainly `work`: available, then of the same DOI, then the same year."""
    reference = Work.from_resource(work)
    return max(
        (edition for edition in editions if reference.is_same_work(Work.from_resource(edition))),
        key=lambda edition: (not edition.withdrawn, edition.doi == work.doi != "", edition.year == work.year),
        default=None,
    )


def find_unlinked_edition_ids(person_id: int) -> set[int]:
    """Look up the other editions of the user's latest publications, for use before the first training.

    From then on, every update of the ranking model stores them as `Edition` rows.
    """
    publications = Publication.objects.filter(person=person_id).select_related("resource").order_by("-pk")
    works = [publication.work for publication in publications[:MAX_UNLINKED_PUBLICATIONS]]
    return {edition.pk for editions in find_editions(works) for edition in editions} - {work.pk for work in works}


def load_seen_ids(user: Person) -> list[int]:
    """Return the resources that are never recommended to `user`: feedback, publications and their editions."""
    publications = user.publications.exclude(resource=None).values_list("resource", flat=True)
    editions = Edition.objects.filter(publication__person=user).values_list("resource", flat=True)
    return [*load_feedback_ids(user.pk).tolist(), *publications.union(editions)]


def find_affected_publications(resource_ids: Sequence[int]) -> list[int]:
    """Return the ids of the publications whose editions a change to `resource_ids` can have altered."""
    if not Publication.objects.exists():
        return []
    changed_rows = Resource.objects.filter(pk__in=resource_ids).values_list("title", "other_titles", "doi")
    changed_keys = {key for row in changed_rows for key in _compute_blocking_keys(*row)}
    rows = Publication.objects.values_list(
        "pk", Coalesce("resource__title", "title"), "resource__other_titles", Coalesce("resource__doi", "doi")
    )
    matching_ids = {pk for pk, *values in rows.iterator() if changed_keys & _compute_blocking_keys(*values)}
    return sorted(
        {*matching_ids, *Edition.objects.filter(resource__in=resource_ids).values_list("publication", flat=True)}
    )


def update_editions(publication_ids: Iterable[int]) -> None:
    """Make the `Edition` rows of `publication_ids` agree with the catalogue."""
    for batch_ids in batched(publication_ids, WORK_BATCH_SIZE):
        batch = list(Publication.objects.filter(pk__in=batch_ids).select_related("resource"))
        pairs = {
            (publication.pk, edition.pk)
            for publication, editions in zip(batch, find_editions([row.work for row in batch]), strict=True)
            for edition in editions
            if edition.pk != publication.resource_id
        }
        stored_rows = Edition.objects.filter(publication__in=batch_ids).values_list("pk", "publication", "resource")
        stored_ids = {(publication_id, resource_id): pk for pk, publication_id, resource_id in stored_rows}
        if pairs != stored_ids.keys():
            _write_editions(pairs - stored_ids.keys(), [pk for pair, pk in stored_ids.items() if pair not in pairs])


@transaction.atomic
def _write_editions(new_pairs: set[tuple[int, int]], stale_ids: list[int]) -> None:
    """Delete `stale_ids`, and insert the (publication id, resource id) `new_pairs` of which both rows still exist."""
    resources = Resource.objects.filter(pk__in={pair[1] for pair in new_pairs})
    publications = Publication.objects.filter(pk__in={pair[0] for pair in new_pairs})
    resource_ids, publication_ids = (
        set(rows.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
        for rows in (resources, publications)
    )
    Edition.objects.filter(pk__in=stale_ids).delete()
    editions = (
        Edition(publication_id=publication_id, resource_id=resource_id)
        for publication_id, resource_id in new_pairs
        if publication_id in publication_ids and resource_id in resource_ids
    )
    Edition.objects.bulk_create(editions, ignore_conflicts=True)


def _compute_blocking_keys(title: str, other_titles: str | None, doi: str) -> set[str]:
    """Return `Work.blocking_keys` without building a model instance."""
    return {*_extract_main_titles(SimpleNamespace(title=title, other_titles=other_titles or "")), doi.lower()} - {""}


def _extract_main_titles(resource: Resource | SimpleNamespace) -> frozenset[str]:
    return frozenset(filter(None, map(extract_main_title, _list_short_titles(resource))))


def _list_short_titles(resource: Resource | SimpleNamespace) -> list[str]:
    main_titles = (SUBTITLE_SEPARATOR.split(title, maxsplit=1)[0] or title for title in list_titles(resource))
    return [EDITION_PATTERN.sub("", title.lower()) or title for title in main_titles]


def _load_candidates(works: Sequence[Resource]) -> Iterator[Resource]:
    titles = [title for work in works for title in (work.title, *_list_short_titles(work))]
    doi_matches = Resource.objects.filter(doi__in=[work.doi for work in works if work.doi])
    candidate_ids = {*find_ids_by_titles(titles), *doi_matches.values_list("pk", flat=True)}
    for batch in batched(sorted(candidate_ids), RESOURCE_BATCH_SIZE):
        yield from Resource.objects.filter(pk__in=batch).only(*FINGERPRINT_FIELDS, "other_titles", "withdrawn")
