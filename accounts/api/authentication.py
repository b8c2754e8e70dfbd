from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from accounts.models.people import Person
from accounts.models.tokens import Token
from jobs.prepared_queries import PreparedQuery


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[Person, None]:
        if not (users := _fetch_token_owners(Token.compute_digest(key))):
            raise AuthenticationFailed(_("This token is unknown or was withdrawn."))
        return users[0], None


@PreparedQuery
def _fetch_token_owners(digest: str) -> QuerySet[Person]:
    return Person.objects.filter(tokens__digest=digest, is_active=True)


class TokenAuthenticationScheme(TokenScheme):
    target_class = "accounts.api.authentication.TokenAuthentication"
