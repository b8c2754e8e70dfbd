from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models.groups import Group
from accounts.models.notices import Notice
from accounts.models.people import Person
from jobs.prepared_queries import PreparedQuery
from jobs.translation import Message

MAX_LISTED_NOTICES = 50


def notify_users(
    users: Iterable[Person], text: Message, url: str, sender: Person | None = None, *, group: Group | None = None
) -> None:
    """Create a notice for each of `users`. `text` comes from `jobs.translation`, and is translated when it is read.

    Pass `sender` if `text` names them: the notice is deleted with them. Pass `group` if `url` is one of its pages:
    only its members and invitees are notified, and each notice is deleted with its recipient's membership.
    """
    if not isinstance(text, Message):
        raise TypeError(f"`text` must be a Message from jobs.translation, not {type(text).__name__}: {text!r}.")
    membership_ids = dict(group.memberships.values_list("person", "pk")) if group else {}
    Notice.objects.bulk_create(
        Notice(person=user, sender=sender, membership_id=membership_ids.get(user.pk), text=text, url=url)
        for user in users
        if group is None or user.pk in membership_ids
    )


def withdraw_notices(url: str, **lookups: Any) -> None:
    """Delete the notices that match `lookups` and lead to `url`, or to a fragment of it if it has none."""
    Notice.objects.filter(Q(url=url) | Q(url__startswith=f"{url}#"), **lookups).delete()


def count_unseen_notices(user: Person) -> int:
    return len(_fetch_unseen_ids(user.pk))


@PreparedQuery
def _fetch_unseen_ids(person_id: int) -> QuerySet[Notice, tuple[int]]:
    return Notice.objects.filter(person=person_id, seen=False).order_by().values_list("pk")


def get_latest_notices(user: Person) -> list[Notice]:
    return list(user.notices.all()[:MAX_LISTED_NOTICES])


def mark_notices_seen(user: Person) -> list[Notice]:
    """Mark `user`'s notices as seen, and return the latest ones with their previous `seen` values.

    A notice created after that list was read stays unseen.
    """
    if notices := get_latest_notices(user):
        user.notices.filter(seen=False, pk__lte=notices[0].pk).update(seen=True)
    return notices
