"""What an identity provider asserts about a user, independent of the protocol."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from allauth.socialaccount import app_settings
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.base import Provider
from django.conf import settings
from django.core.exceptions import ValidationError

from accounts.models.people import Person


@dataclass(frozen=True)
class Identity:
    """The only attributes that are stored, in `SocialAccount.extra_data`."""

    email: str
    """A verified lowercase address, or an empty string."""
    username_attribute: str
    """The claim or attribute that the operator trusts to hold the usernames of loan records, or an empty string."""
    usernames: list[str]
    """The values of `username_attribute`."""
    subject_attribute: str = "sub"
    """The claim or attribute that holds the user's permanent identifier."""


def build_social_login(provider: Provider, subject: str, identity: Identity) -> SocialLogin:
    """Return an unsaved login for `subject`, the provider's permanent identifier of the user."""
    account = SocialAccount(provider=provider.sub_id, uid=compute_uid(subject), extra_data=asdict(identity))
    return SocialLogin(provider=provider, account=account, user=Person())


def compute_uid(subject: str) -> str:
    """Return `subject`, or its digest if it is longer than allauth's column, which both protocols allow."""
    return subject if len(subject) <= app_settings.UID_MAX_LENGTH else hashlib.sha256(subject.encode()).hexdigest()


def select_verified_emails(values: Iterable[str], *, is_verified: bool | None) -> list[str]:
    """Return the valid addresses in `values` that count as verified, in lowercase.

    `is_verified` is the provider's statement. If it makes none, only addresses at TRUSTED_EMAIL_DOMAINS count.
    """
    emails = [email for email in map(str.lower, values) if _is_valid_email(email)]
    if is_verified is None:
        return [email for email in emails if email.rpartition("@")[2] in settings.TRUSTED_EMAIL_DOMAINS]
    return emails if is_verified else []


def _is_valid_email(text: str) -> bool:
    try:
        Person._meta.get_field("email").clean(text, None)
    except ValidationError:
        return False
    return True
