"""Confirming, listing and removing a user's publications."""

from collections.abc import Collection, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models.people import Person
from library.duplicates.redirects import get_resource_or_404
from library.models.resources import Resource, load_resources_by_id
from library.orcid import lookup_orcid
from recommender.changes import notify_history_changed
from recommender.collaborators.contacts import notify_shown_texts_changed
from recommender.data.editions import update_editions
from recommender.data.topic_embeddings import build_topic
from recommender.interests.clustering import lock_users, update_interests
from recommender.interests.retraction import retract_works
from recommender.interests.tasks import encode_topics
from recommender.interests.topics import normalize_text
from recommender.models.interests import Topic
from recommender.models.publications import CITATION_FIELDS, Edition, Publication
from recommender.publications.candidates import flag_new_works, list_orcid_candidates

MAX_PUBLICATIONS = 2000
MAX_PUBLICATION_TOPICS = 75
"""Number of uncatalogued publications that shape the profile: half of the topics that a history holds."""
MAX_INLINE_EMBEDDINGS = 20
"""A job computes the other embeddings. Until then those topics are matched by their terms."""


def get_publications(user: Person) -> QuerySet[Publication]:
    """Return the publications of `user`, newest first."""
    publications = user.publications.select_related("resource").alias(work_year=Coalesce("resource__year", "year"))
    return publications.order_by(F("work_year").desc(nulls_last=True), "-pk")


def confirm_resources(user: Person, resource_ids: Collection[int]) -> list[Publication]:
    """Confirm the resources with `resource_ids`, and return the new publications. Raise Http404 for an unknown id."""
    resource_ids = list(dict.fromkeys(resource_ids))
    _validate_count(len(resource_ids))
    resources = load_resources_by_id(resource_ids)
    return _confirm_works(user, [resources.get(pk) or get_resource_or_404(pk) for pk in resource_ids])


def confirm_orcid_works(user: Person, orcid: str, put_codes: Collection[int]) -> list[Publication]:
    """Confirm the works with `put_codes` on the record of `orcid`, which is read again, and return the new ones."""
    candidates = list_orcid_candidates(user, lookup_orcid(orcid), set(put_codes))
    return _confirm_works(user, [candidate.work for candidate in candidates])


@transaction.atomic
def remove_publications(user: Person, publications: QuerySet[Publication]) -> None:
    """Delete those of `publications` that belong to `user`, with their effect on the profile and the interests."""
    lock_users([user.pk])
    rows = dict(publications.filter(person=user).values_list("pk", "resource"))
    topic_ids = list(user.topics.filter(publication__in=rows).values_list("pk", flat=True))
    # `retract_works` reads the topics' words, so they must not be deleted by the cascade.
    user.topics.filter(pk__in=topic_ids).update(publication=None)
    user.publications.filter(pk__in=rows).delete()
    retract_works(user, list(filter(None, rows.values())), user.topics.filter(pk__in=topic_ids))
    if user.show_publications:
        notify_shown_texts_changed(user)


def _confirm_works(user: Person, works: Sequence[Resource]) -> list[Publication]:
    """Store `works`, of which the unsaved ones are uncatalogued. Skip those that are already confirmed."""
    works = sorted(works, key=lambda work: work.year or 0)
    inline_texts = [normalize_text(work.title) for work in works if not work.pk][-MAX_INLINE_EMBEDDINGS:]
    encoded_topics = {text: build_topic(text) for text in inline_texts}
    with transaction.atomic():
        lock_users([user.pk])
        publications = Publication.objects.bulk_create(_build_publications(user, works))
        if not publications:
            return []
        update_editions(publication.pk for publication in publications)
        _clear_dismissals(user, publications)
        _create_topics(user, publications, encoded_topics)
        update_interests([user.pk])
        notify_history_changed(user)
        if user.show_publications:
            notify_shown_texts_changed(user)
    return publications


def _build_publications(user: Person, works: Sequence[Resource]) -> list[Publication]:
    """Return an unsaved publication for each of `works` that `user` has not confirmed."""
    confirmed_works = [publication.work for publication in user.publications.select_related("resource")]
    confirmed_ids, now = {work.pk for work in confirmed_works}, timezone.now()
    publications = []
    for work, is_new in zip(works, flag_new_works(confirmed_works, works), strict=True):
        if work.pk and work.pk not in confirmed_ids:
            confirmed_ids.add(work.pk)
            publications.append(Publication(person=user, confirmed=now, resource=work))
        elif not work.pk and is_new:
            citation = {name: getattr(work, name) for name in CITATION_FIELDS}
            publications.append(Publication(person=user, confirmed=now, **citation))
    _validate_count(len(confirmed_works) + len(publications))
    return publications


def _validate_count(publication_count: int) -> None:
    if publication_count > MAX_PUBLICATIONS:
        raise ValidationError(_("You can confirm at most %d publications.") % MAX_PUBLICATIONS)


def _clear_dismissals(user: Person, publications: Sequence[Publication]) -> None:
    """Clear the dismissals of `publications` and their editions, which only kept them out of the author's lists."""
    resource_ids = [publication.resource_id for publication in publications if publication.resource_id]
    resource_ids += Edition.objects.filter(publication__in=publications).values_list("resource", flat=True)
    dismissals = user.feedback.filter(resource__in=resource_ids, dismissed=True)
    dismissals.update(dismissed=False, retracted=True, changed=timezone.now())


def _create_topics(user: Person, publications: Sequence[Publication], encoded_topics: dict[str, Topic]) -> None:
    """Create a topic for each uncatalogued one of `publications`, and retain the MAX_PUBLICATION_TOPICS newest."""
    topics = []
    for publication in publications:
        if not publication.resource_id:
            text = normalize_text(publication.title)
            encoded = encoded_topics.get(text) or Topic()
            values = {"text": text, "vector": encoded.vector, "text_model": encoded.text_model}
            topics.append(Topic(person=user, publication=publication, **values))
    if not Topic.objects.bulk_create(topics):
        return
    newest_first = (F("publication__year").desc(nulls_last=True), "-pk")
    topic_ids = user.topics.exclude(publication=None).order_by(*newest_first).values_list("pk", flat=True)
    user.topics.filter(pk__in=list(topic_ids[MAX_PUBLICATION_TOPICS:])).delete()
    if not all(topic.text_model for topic in topics):
        encode_topics.enqueue()
