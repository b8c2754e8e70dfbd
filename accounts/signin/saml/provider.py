"""Conversion of a validated SAML assertion to an `Identity`."""

from typing import Any

from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.saml import provider
from allauth.socialaccount.providers.saml.utils import build_auth, fetch_metadata_url_config
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from onelogin.saml2.auth import OneLogin_Saml2_Auth
from onelogin.saml2.constants import OneLogin_Saml2_Constants
from onelogin.saml2.errors import OneLogin_Saml2_Error

from accounts.signin.identity import Identity, build_social_login, compute_uid, select_verified_emails

ATTRIBUTE_URIS = {
    "subject-id": ["urn:oasis:names:tc:SAML:attribute:subject-id"],
    "pairwise-id": ["urn:oasis:names:tc:SAML:attribute:pairwise-id"],
    "eduPersonUniqueId": ["urn:oid:1.3.6.1.4.1.5923.1.1.1.13"],
    "eduPersonTargetedID": ["urn:oid:1.3.6.1.4.1.5923.1.1.1.10"],
    "eduPersonPrincipalName": ["urn:oid:1.3.6.1.4.1.5923.1.1.1.6"],
    "uid": ["urn:oid:0.9.2342.19200300.100.1.1"],
    "mail": ["urn:oid:0.9.2342.19200300.100.1.3", "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/emailaddress"],
}
NAME_ID = "NameID"
# eduPersonPrincipalName is last because a university can reassign it.
SUBJECT_ATTRIBUTES = (
    "subject-id",
    "pairwise-id",
    "eduPersonUniqueId",
    NAME_ID,
    "eduPersonTargetedID",
    "eduPersonPrincipalName",
)


class SAMLProvider(provider.SAMLProvider):
    """allauth mounts the `urls` module of this class's package."""

    def redirect(self, request: HttpRequest, process: str, next_url: str | None = None, **kwargs: Any) -> HttpResponse:
        """Set `ForceAuthn` when connecting: on a shared computer, the provider's session can be another user's."""
        idp_settings = self.app.settings["idp"]
        if "idp" not in fetch_metadata_url_config(idp_settings):
            raise OneLogin_Saml2_Error(
                f"The metadata has no identity provider {idp_settings['entity_id']!r} (BOOKWHEEL_SAML_IDP_ENTITY_ID)."
            )
        auth = build_auth(request, self)
        url = auth.login(return_to="", force_authn=process == AuthProcess.CONNECT)
        self.stash_redirect_state(request, process, next_url, state_id=auth.get_last_request_id(), **kwargs)
        return HttpResponseRedirect(url)

    def sociallogin_from_response(self, request: HttpRequest, response: OneLogin_Saml2_Auth) -> SocialLogin:
        emails = select_verified_emails(get_values(response, "mail"), is_verified=None)
        attribute = settings.SAML_USERNAME_ATTRIBUTE
        usernames = emails if attribute in ("mail", *ATTRIBUTE_URIS["mail"]) else get_values(response, attribute)
        (subject_attribute, subject), *other_subjects = list_subjects(response)
        self.replace_stored_subject(other_subjects, subject)
        identity = Identity(next(iter(emails), ""), attribute, usernames, subject_attribute)
        return build_social_login(self, subject, identity)

    def replace_stored_subject(self, old_subjects: list[tuple[str, str]], subject: str) -> None:
        """Give `subject` to the account known by one of `old_subjects`: a provider can start to release a better one.

        The attribute must match too, because one user's principal name can equal another's `subject-id`.
        """
        accounts = SocialAccount.objects.filter(provider=self.sub_id)
        for name, value in old_subjects:
            if not accounts.filter(uid=compute_uid(subject)).exists():
                accounts.filter(uid=compute_uid(value), extra_data__subject_attribute=name).update(
                    uid=compute_uid(subject)
                )


def list_subjects(assertion: OneLogin_Saml2_Auth) -> list[tuple[str, str]]:
    """Return (attribute, value) for each permanent identifier, best first. Raise OneLogin_Saml2_Error if none."""
    names = [settings.SAML_SUBJECT_ATTRIBUTE] if settings.SAML_SUBJECT_ATTRIBUTE else SUBJECT_ATTRIBUTES
    if subjects := [(name, values[0]) for name in names if len(values := get_values(assertion, name)) == 1]:
        return subjects
    raise OneLogin_Saml2_Error(
        f"The assertion has no permanent identifier. Release exactly one value of any of: {', '.join(names)}. "
        f"A NameID must be persistent. Received attributes: {', '.join(assertion.get_attributes()) or 'none'}."
    )


def get_values(assertion: OneLogin_Saml2_Auth, name: str) -> list[str]:
    """Return the values of the attribute that has `name` as its Name or FriendlyName, or of a persistent NameID."""
    if name == NAME_ID:
        is_persistent = assertion.get_nameid_format() == OneLogin_Saml2_Constants.NAMEID_PERSISTENT
        values = [assertion.get_nameid()] if is_persistent else []
    else:
        attributes = assertion.get_friendlyname_attributes() | assertion.get_attributes()
        values = next(filter(None, map(attributes.get, [*ATTRIBUTE_URIS.get(name, []), name])), [])
    # The value of eduPersonTargetedID is a NameID element.
    return [text for value in values if (text := value["NameID"]["value"] if isinstance(value, dict) else value)]
