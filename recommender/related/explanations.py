"""The "More like this" list: related works, each with the sentence that explains it."""

from django.utils.translation import gettext as _

from accounts.models.people import Person
from library.models.resources import Resource
from recommender.data.editions import find_unlinked_edition_ids, load_seen_ids
from recommender.engine.ranking.config import RERANKING
from recommender.ranking.explanations import find_shared_author, find_shared_heading
from recommender.ranking.model import load_trained_model
from recommender.ranking.recommendations import Recommendation
from recommender.related.service import RelatedWork, find_related_works


def recommend_similar(resource: Resource, user: Person | None, limit: int = 6) -> list[Recommendation]:
    """Return the works related to `resource` that are new to `user`, who is None for a visitor."""
    works = find_related_works(resource, limit, _load_excluded_ids(user) if user else ())
    return [Recommendation(work.resource, work.relevance, _explain_work(work, resource)) for work in works]


def _load_excluded_ids(user: Person) -> list[int]:
    return [*load_seen_ids(user), *(() if load_trained_model() else find_unlinked_edition_ids(user.pk))]


def _explain_work(work: RelatedWork, seed: Resource) -> str:
    is_weak = work.relevance.beta < RERANKING.weak_relevance
    if work.signal == "readers":
        return _("Several readers chose both.")
    if work.signal == "authors" and (name := find_shared_author(work.resource, seed)):
        return _("Also by %(name)s.") % {"name": name.rstrip(".")}
    if heading := find_shared_heading(work.resource, seed):
        reason = _("Shares the subject “%(subject)s”.") % {"subject": heading}
    elif work.signal == "discipline":
        reason = _("Shares a discipline.")
    elif work.signal == "words":
        reason = _("Uses some of the same words.")
    else:
        return _("Only a weak match.") if is_weak else _("Close in subject.")
    return _("Only a weak match. %s") % reason if is_weak else reason
