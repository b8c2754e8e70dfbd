"""Deletion of the username aliases that a sign-in shows to be stale."""

from allauth.socialaccount.models import SocialAccount

from accounts.former_usernames import delete_aliases
from accounts.models.people import UsernameAlias
from accounts.usernames import clean_usernames


def delete_reassigned_aliases(account: SocialAccount) -> None:
    """Delete the aliases that match a username of `account` but belong to another subject of the same provider.

    A holder who is known only to the other provider may be the same person, so their alias is retained.
    """
    other_accounts = SocialAccount.objects.filter(provider=account.provider).exclude(uid=account.uid)
    aliases = UsernameAlias.objects.filter(
        username__in=_get_usernames(account), person__in=other_accounts.values("user")
    )
    delete_aliases(aliases.exclude(person=account.user_id))


def delete_unasserted_aliases(account: SocialAccount) -> None:
    """Delete the aliases of the user of `account` that none of their social accounts had at its latest sign-in.

    If `account` has no username, nothing is deleted: the provider may have omitted the attribute.
    """
    if _get_usernames(account):
        usernames = set().union(*map(_get_usernames, SocialAccount.objects.filter(user=account.user_id)))
        delete_aliases(UsernameAlias.objects.filter(person=account.user_id).exclude(username__in=usernames))


def _get_usernames(account: SocialAccount) -> set[str]:
    """Return the valid usernames of `account`, casefolded. Its `extra_data` can be empty after an upgrade."""
    return {username.casefold() for username in clean_usernames(account.extra_data.get("usernames", []))}
