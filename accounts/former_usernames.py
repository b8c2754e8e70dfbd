"""Usernames that a university can give to someone else. Loan exports still list the former holder's rows under them."""

from collections import defaultdict
from datetime import date

from django.db import transaction
from django.db.models import QuerySet

from accounts.models.people import Erasure, FormerUsername, UsernameAlias


def release_username(username: str, user_id: int) -> None:
    """Record that the user `user_id` holds `username` no longer."""
    FormerUsername.objects.create(digest=Erasure.compute_digest(username), person_id=user_id)


@transaction.atomic
def delete_aliases(aliases: QuerySet[UsernameAlias]) -> None:
    for alias in aliases:
        release_username(alias.username, alias.person_id)
        alias.delete()


class FormerUsernameIndex:
    """An in-memory mapping from usernames to their former holders."""

    def __init__(self) -> None:
        self._rows_by_digest: dict[str, list[FormerUsername]] = defaultdict(list)
        for row in FormerUsername.objects.all():
            self._rows_by_digest[row.digest].append(row)

    def find_release_date(self, username: str, holder_id: int | None) -> date | None:
        """Return the last day on which `username` belonged to anyone but the user `holder_id`, or None."""
        rows = self._rows_by_digest.get(Erasure.compute_digest(username), [])
        return max((row.released for row in rows if holder_id is None or row.person_id != holder_id), default=None)
