"""Storage of each user's clustered history as `Interest` rows with stable ids.

Reads never cluster. A write that changes a user's liked resources, topics or interests must call `update_interests`,
and a bulk import or a retraining must be followed by `reclustering.update_stale_interests`.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from accounts.models.people import Person
from jobs.prepared_queries import PreparedQuery
from jobs.translation import gettext as _
from library.lookups import InArray
from library.models.resources import Resource
from recommender.data.user_history import UserHistory, collect_member_ids
from recommender.engine.ranking.interests import cluster_seeds
from recommender.engine.ranking.seeds import Seeds
from recommender.engine.scoring import UserQuery
from recommender.interests.naming import NameGenerator
from recommender.models.interests import Interest, Topic
from recommender.ranking.history_encoding import map_to_indices
from recommender.ranking.model import ServingModel, load_serving_model

EXAMPLE_COUNT = 3
"""Number of leading `Interest.resource_ids` that are shown, and so are kept in order of typicality."""

type Member = int | Topic
"""A resource id or a topic."""


@dataclass(frozen=True)
class Cluster:
    interest: Interest
    """The stored interest whose id the cluster inherits, or an unsaved one."""
    resource_ids: list[int]
    """Most typical first, as are `topics`."""
    topics: list[Topic]
    is_remainder: bool = False
    """Whether the members have nothing in common but that they fit no other cluster."""

    @property
    def new_topics(self) -> list[Topic]:
        return [topic for topic in self.topics if not self.interest.pk or topic.interest_id != self.interest.pk]

    @property
    def needs_name(self) -> bool:
        """Whether the interest has no name, or a generated one and different members."""
        has_same_members = self._has_same_resources and not self.new_topics
        return not self.interest.name or not (has_same_members or self.interest.named)

    @property
    def is_stored(self) -> bool:
        stored_ids = self.interest.resource_ids
        has_same_examples = self.resource_ids[:EXAMPLE_COUNT] == stored_ids[:EXAMPLE_COUNT]
        return has_same_examples and self._has_same_resources and not self.new_topics and not self.needs_name

    @cached_property
    def _has_same_resources(self) -> bool:
        ids, stored_ids = self.resource_ids, self.interest.resource_ids
        return len(ids) == len(stored_ids) and (ids == stored_ids or set(ids) == set(stored_ids))


@dataclass(frozen=True)
class Changeset:
    """The differences between one user's clusters and their stored interests."""

    writes: list[tuple[Interest, list[Topic]]] = field(default_factory=list)
    """Each new or changed interest, as an unsaved instance, with the topics that join it."""
    deleted_interest_ids: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.writes or self.deleted_interest_ids)


def lock_users(person_ids: Collection[int]) -> None:
    """Serialize changes to the interests of `person_ids` until the current transaction ends."""
    _fetch_locked_ids(person_ids)


@PreparedQuery
def _fetch_locked_ids(person_ids: Collection[int]) -> QuerySet[Person, tuple[int]]:
    return (
        Person.objects.select_for_update(no_key=True).filter(InArray("pk", person_ids)).order_by("pk").values_list("pk")
    )


def update_interests(person_ids: Sequence[int]) -> None:
    """Cluster the current history of each of `person_ids`, and store the differences, in one transaction.

    The `older_ids` of a long history keep their interests, until `update_stale_interests` clusters all of it.
    """
    model = load_serving_model(person_ids)
    with transaction.atomic(savepoint=False):
        lock_users(person_ids)
        apply_changesets(compute_changesets([_load_history(pk, model) for pk in person_ids], model))


def _load_history(person_id: int, model: ServingModel) -> UserHistory:
    """Return the history with `older_ids`, unless one of those that `model` can embed is in no interest yet."""
    history = UserHistory.load(person_id)
    if len(history.older_ids):
        is_assigned = ~model.mask_excluding(collect_member_ids(history.interests))
        older_items = model.find_items(history.older_ids)
        if not is_assigned[older_items[older_items >= 0]].all():
            return history.include_older_ids()
    return history


def compute_changesets(histories: Sequence[UserHistory], model: ServingModel) -> list[Changeset]:
    """Return a changeset for each of `histories`. The members of muted and removed interests never change."""
    clusters_by_user = [[*_cluster_history(history, model), *_get_muted_clusters(history)] for history in histories]
    unnamed_clusters = (cluster for clusters in clusters_by_user for cluster in clusters if cluster.needs_name)
    generator = NameGenerator.load([cluster.resource_ids for cluster in unnamed_clusters], model.scorer.content.idf)
    return [
        _build_changeset(history, clusters, generator)
        for history, clusters in zip(histories, clusters_by_user, strict=True)
    ]


def apply_changesets(changesets: Sequence[Changeset]) -> None:
    """Store `changesets`. The caller must hold the lock of `lock_users`."""
    writes = [write for changeset in changesets for write in changeset.writes]
    new_interests = [interest for interest, _topics in writes if not interest.pk]
    for interest, _topics in writes:
        if interest.pk:
            interest.save(update_fields=["name", "resource_ids"])
    Interest.objects.bulk_create(new_interests)
    for interest, topics in writes:
        if topics:
            Topic.objects.filter(pk__in=[topic.pk for topic in topics]).update(interest=interest)
    if deleted_ids := [pk for changeset in changesets for pk in changeset.deleted_interest_ids]:
        Interest.objects.filter(pk__in=deleted_ids).delete()


def embed_members(history: UserHistory, model: ServingModel) -> tuple[list[Member], UserQuery, Seeds]:
    """Return the liked resources and topics of `history` outside inactive interests, and their query and seeds."""
    encoded, scorer = map_to_indices(history.exclude_inactive_interests(), model), model.scorer
    seeds = Seeds.from_query(encoded.query, scorer.content, scorer.collaborative, len(encoded.query.liked_items))
    topic_members = [source.pk if isinstance(source, Resource) else source for source in encoded.topic_sources]
    return [*model.resource_ids[seeds.liked_items].tolist(), *topic_members], encoded.query, seeds


def _cluster_history(history: UserHistory, model: ServingModel) -> Iterator[Cluster]:
    """Yield the clusters of `history`, largest first. A liked resource that is not embedded keeps its interest.

    Each cluster inherits the id of a fixed interest that it overlaps, or else of the interest that it overlaps most.
    """
    if not history.latest_liked_ids and not history.topics:
        return
    members, query, seeds = embed_members(history, model)
    unassigned = {interest.pk: interest for interest in history.interests if interest.is_active}
    embedded_ids = np.array([member for member in members if isinstance(member, int)], np.int64)
    interest_id_by_resource, unembedded_ids = dict[int, int](), dict[int, list[int]]()
    for interest in unassigned.values():
        liked_ids = history.select_liked_ids(interest.resource_ids)
        is_embedded = np.isin(liked_ids, embedded_ids)
        interest_id_by_resource |= dict.fromkeys(liked_ids[is_embedded].tolist(), interest.pk)
        unembedded_ids[interest.pk] = liked_ids[~is_embedded].tolist()
    previous_ids = [
        (interest_id_by_resource.get(member) if isinstance(member, int) else member.interest_id) or 0
        for member in members
    ]
    (labels, remainder_label), embeddings = cluster_seeds(model.scorer.content, query, seeds), seeds.text_embeddings
    fixed_ids = {pk for pk, interest in unassigned.items() if interest.is_fixed}
    for label, _size in Counter(labels.tolist()).most_common():
        rows = np.flatnonzero(labels == label)
        rows = rows[np.argsort(-embeddings[rows] @ embeddings[rows].mean(axis=0), kind="stable")]
        overlaps = Counter(previous_ids[row] for row in rows if previous_ids[row] in unassigned)
        inherited_id = max(overlaps, key=lambda pk: (pk in fixed_ids, overlaps[pk]), default=0)
        interest = unassigned.pop(inherited_id) if inherited_id in unassigned else Interest(person_id=history.person_id)
        cluster_members = [members[row] for row in rows]
        resource_ids = [member for member in cluster_members if isinstance(member, int)]
        resource_ids += unembedded_ids.get(interest.pk, [])
        topics = [member for member in cluster_members if isinstance(member, Topic)]
        yield Cluster(interest, resource_ids, topics, is_remainder=label == remainder_label)
    for interest in unassigned.values():
        if resource_ids := unembedded_ids[interest.pk]:
            yield Cluster(interest, resource_ids, [])


def _get_muted_clusters(history: UserHistory) -> Iterator[Cluster]:
    """Yield each muted interest with its stored members, so that it gets a name if it has none."""
    for interest in history.interests:
        if interest.muted and not interest.removed:
            topics = [topic for topic in history.topics if topic.interest_id == interest.pk]
            yield Cluster(interest, interest.resource_ids, topics)


def _build_changeset(history: UserHistory, clusters: Sequence[Cluster], generator: NameGenerator) -> Changeset:
    """Return the writes that store `clusters`, with distinct names, and the deletion of the other active interests."""
    used_names, writes = {cluster.interest.name for cluster in clusters if not cluster.needs_name}, []
    for cluster in clusters:
        if cluster.is_stored:
            continue
        name = cluster.interest.name
        if cluster.needs_name and cluster.is_remainder:
            name = _("Other subjects")
        elif cluster.needs_name:
            name = generator.generate_name(cluster.resource_ids, cluster.topics, used_names)
        used_names.add(name)
        values = {"person_id": history.person_id, "name": name, "resource_ids": cluster.resource_ids}
        writes.append((Interest(pk=cluster.interest.pk, **values), cluster.new_topics))
    retained_ids = {cluster.interest.pk for cluster in clusters}
    active_ids = [interest.pk for interest in history.interests if interest.is_active]
    return Changeset(writes, [pk for pk in active_ids if pk not in retained_ids])
