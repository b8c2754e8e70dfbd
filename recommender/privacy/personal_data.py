"""The registry of models that store personal data, and the export of that data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.admin.models import LogEntry
from django.db.models import BinaryField, F, GeneratedField, Model, QuerySet
from django.utils import timezone

from accounts.models.notices import Notice
from accounts.models.people import FormerUsername, Person, UsernameAlias
from accounts.models.subscriptions import Subscription
from accounts.models.tokens import Token
from library.models.resources import Resource
from recommender.collaborators import contacts
from recommender.models.collaborators import Contact, ExpertiseVector, Portrait
from recommender.models.comparisons import Comparison, Profile
from recommender.models.feedback import Feedback
from recommender.models.interests import Interest, Topic
from recommender.models.own_libraries import OwnLibrary, UnmatchedWork
from recommender.models.publications import Edition, Follow, Publication
from recommender.models.purchases import PurchaseSuggestion
from recommender.models.ratings import Correction
from recommender.models.reading_lists import CalendarFeed
from recommender.models.usage import ReaderActivity, RecommendedSave
from recommender.reading_lists import user_data

SECRET_FIELDS = {"password", "digest", "feed_secret", "unsubscribe_secret"}
UNEXPORTED_TYPES = (BinaryField, GeneratedField)


@dataclass(frozen=True)
class PersonalDataSource:
    """A model whose rows belong to one user each."""

    model: type[Model]
    user_lookup: str = "person"
    is_history: bool = False
    """Whether `erase_history` deletes the rows."""
    exported_names: Mapping[str, str] | None = None
    """The key in the export for each field that is not exported under its own name."""

    def get_rows(self, user: Person) -> QuerySet[Any]:
        return self.model._default_manager.filter(**{self.user_lookup: user.pk})

    def export_records(self, user: Person) -> list[dict[str, Any]]:
        """Return the rows of `user` without secrets, binary fields or generated ones.

        A related resource is exported as its key and title, and another user as their username.
        """
        field_names, related_values = [], dict[str, F]()
        for field in self.model._meta.concrete_fields:
            if field.related_model is Resource:
                related_values |= {f"{field.name}_{name}": F(f"{field.name}__{name}") for name in ("key", "title")}
            elif field.related_model is Person and field.name != self.user_lookup:
                related_values[f"{field.name}_username"] = F(f"{field.name}__username")
            elif field.name not in {*SECRET_FIELDS, self.user_lookup} and not isinstance(field, UNEXPORTED_TYPES):
                field_names.append(field.name)
        rows = self.get_rows(user).order_by("pk").values(*field_names, **related_values)
        exported_names = self.exported_names or {}
        return [{exported_names.get(name, name): value for name, value in row.items()} for row in rows]


PERSONAL_DATA_SOURCES = {
    "account": PersonalDataSource(Person, "id"),
    "email_addresses": PersonalDataSource(EmailAddress, "user"),
    "university_accounts": PersonalDataSource(SocialAccount, "user"),
    "university_usernames": PersonalDataSource(UsernameAlias),
    "former_usernames": PersonalDataSource(FormerUsername),
    "api_tokens": PersonalDataSource(Token),
    "new_arrivals": PersonalDataSource(Subscription),
    "calendar_feeds": PersonalDataSource(CalendarFeed, "membership__person"),
    "notices": PersonalDataSource(Notice),
    "contacts": PersonalDataSource(Contact),
    "work_as_a_librarian": PersonalDataSource(LogEntry, "user"),
    "library": PersonalDataSource(Feedback, is_history=True),
    "rating_corrections": PersonalDataSource(Correction, "feedback__person"),
    "saves_from_recommendations": PersonalDataSource(RecommendedSave, "feedback__person"),
    "counted_as_active": PersonalDataSource(ReaderActivity, is_history=True),
    "purchase_suggestions": PersonalDataSource(PurchaseSuggestion, is_history=True),
    "own_library": PersonalDataSource(OwnLibrary, is_history=True),
    "publications": PersonalDataSource(Publication, is_history=True),
    "editions_of_publications": PersonalDataSource(Edition, "publication__person"),
    "follows": PersonalDataSource(Follow, is_history=True),
    "unmatched_works": PersonalDataSource(UnmatchedWork, is_history=True),
    "topics": PersonalDataSource(Topic, is_history=True),
    "interests": PersonalDataSource(Interest, is_history=True),
    "portrait_for_collaboration": PersonalDataSource(
        Portrait, is_history=True, exported_names={"model_version": "learnt"}
    ),
    "vectors_of_shown_texts": PersonalDataSource(ExpertiseVector, is_history=True),
    "comparisons": PersonalDataSource(Comparison, is_history=True),
    "profile_corrections": PersonalDataSource(Profile, is_history=True),
}


def export_personal_data(user: Person) -> dict[str, Any]:
    """Return all stored data about `user`, by section of the download."""
    sections: dict[str, Any] = {name: source.export_records(user) for name, source in PERSONAL_DATA_SOURCES.items()}
    sections["account"] = sections["account"][0] | {"roles": list(user.groups.values_list("name", flat=True))}
    sections["suggested_collaborators"] = [
        {
            "username": suggestion.other.username,
            "compatibility": suggestion.compatibility.label,
            "disciplines": suggestion.disciplines,
        }
        for suggestion in contacts.get_suggestions(user)
    ]
    sections |= _resolve_resource_ids({name: sections[name] for name in ("comparisons", "interests", "own_library")})
    return {"exported": timezone.now(), **sections, **user_data.export_user_data(user)}


def _resolve_resource_ids(sections: dict[str, list[dict[str, Any]]]) -> dict[str, list[dict[str, Any]]]:
    """Return a copy of `sections` in which each record has `resources` (keys and titles) instead of `resource_ids`."""
    resource_ids = {pk for records in sections.values() for record in records for pk in record["resource_ids"]}
    resource_by_id = Resource.objects.only("key", "title").in_bulk(resource_ids)

    def resolve_record(record: dict[str, Any]) -> dict[str, Any]:
        resources = (resource_by_id[pk] for pk in record["resource_ids"] if pk in resource_by_id)
        other_values = {name: value for name, value in record.items() if name != "resource_ids"}
        return {**other_values, "resources": [{"key": resource.key, "title": resource.title} for resource in resources]}

    return {name: [resolve_record(record) for record in records] for name, records in sections.items()}
