"""Every URL, by the roles that may request it. Each line is a method, a URL template and an optional JSON body."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote

ROLES = ("anonymous", "outsider", "member", "owner", "librarian")

PUBLIC_REQUESTS = """
GET /healthz
GET /language/
POST /language/ {"language": "", "next": "{text}"}
GET /brand/logo
GET /brand/colour.css
GET /api/docs/
GET /api/schema/
GET /api/v1/related/?key={key}
POST /api/v1/related/events/
GET /related/{signed_id}/
GET /feeds/{feed}.atom
GET /calendars/{calendar}.ics
GET /shared/{shared}/
GET /shared/{shared}/{entry}/
GET /unsubscribe/{unsubscribe}/
POST /unsubscribe/{unsubscribe}/
GET /unsubscribe/{unsubscribe}
POST /unsubscribe/{unsubscribe}
GET /accounts/login/?next={text}
POST /accounts/login/ {"login": "{text}", "password": "wrong"}
GET /accounts/signup/
GET /accounts/inactive/
GET /accounts/password/reset/
GET /accounts/password/reset/done/
GET /accounts/password/reset/key/done/
GET /accounts/password/reset/key/1-wrong/
GET /accounts/3rdparty/login/cancelled/
"""

SIGNED_IN_REQUESTS = """
GET /
GET /?method=linguistic
GET /?export=ris
GET /for-you/new/
GET /for-you/neighbouring/
GET /for-you/filters/
POST /for-you/filters/
GET /start/?q=law{text}
GET /catalogue/
GET /catalogue/?q=law{text}
GET /catalogue/?q=nothing
GET /catalogue/{resource}/
GET /catalogue/{resource}/?export=bibtex
GET /catalogue/{resource}/similar/
GET /catalogue/{resource}/get/?via=list
GET /purchases/?q={text}
POST /purchases/ {"title": "Bees {text}"}
GET /api/v1/purchase-suggestions/
POST /api/v1/purchase-suggestions/ {"title": "Bees"}
POST /compare/
POST /feedback/{resource}/ {"saved": "true"}
POST /ratings/{resource}/ {"rating": 3}
GET /ratings/doubtful/
POST /ratings/doubtful/{resource}/ {"rating": 3}
GET /library/
GET /library/?shelf=rated&q=law{text}
POST /library/imported/
GET /my-library/bring/
POST /my-library/bring/undo/
GET /my-library/publications/
GET /my-library/publications/?export=ris
GET /my-library/publications/find/?q=law{text}
POST /my-library/publications/find/?q=law{text} {"works": "{resource}"}
POST /my-library/publications/{publication}/remove/
POST /my-library/publications/remove/
GET /my-library/following/
POST /my-library/following/ {"kind": "author", "name": "{text}", "followed": "true"}
GET /catalogue/author/?name=law%20{text}
GET /catalogue/journal/?name=law%20{text}
GET /collaborators/experts/?q={text}
GET /profile/
POST /profile/correct/
POST /profile/start-again/
GET /profile/interests/
POST /profile/interests/ {"topic": "{text}"}
GET /collaborators/
POST /collaborators/ {"orcid": "{text}"}
POST /collaborators/opt-out/
GET /groups/
POST /groups/ {"name": "A group", "usernames": "{text}"}
GET /groups/join/{invitation}/
GET /notices/
GET /account/
GET /account/data/
GET /account/erase/
GET /account/erase-history/
POST /account/name/ {"display_name": "{text}"}
POST /account/arrivals/
POST /account/feed/
POST /account/loans/
GET /account/tokens/new/
POST /account/tokens/new/ {"name": "{text}"}
GET /accounts/email/
GET /accounts/password/change/
GET /accounts/password/set/
GET /accounts/reauthenticate/
GET /accounts/3rdparty/
GET /admin/password_change/
GET /api/v1/me/
PATCH /api/v1/me/
PATCH /api/v1/me/profile/
DELETE /api/v1/me/profile/
POST /api/v1/me/profile/restore/
GET /api/v1/me/data/
POST /api/v1/me/erase-history/
POST /api/v1/me/erase-account/
POST /api/v1/me/own-library/
DELETE /api/v1/me/own-library/
GET /api/v1/me/own-library/unmatched/
GET /api/v1/me/publications/
POST /api/v1/me/publications/ {"resources": [{resource}]}
DELETE /api/v1/me/publications/
GET /api/v1/me/publications/by-name/?name=law{text}
GET /api/v1/me/publications/by-orcid/?orcid={text}
GET /api/v1/author-works/?name=law%20{text}
GET /api/v1/journal-works/?name=law%20{text}
GET /api/v1/follows/
POST /api/v1/follows/ {"kind": "journal", "name": "{text}"}
GET /api/v1/experts/?q={text}
GET /api/v1/me/subscription/
PATCH /api/v1/me/subscription/
POST /api/v1/me/feed/
DELETE /api/v1/me/feed/
GET /api/v1/tokens/
POST /api/v1/tokens/
GET /api/v1/notices/
POST /api/v1/notices/seen/
GET /api/v1/resources/?facets=true
GET /api/v1/resources/{resource}/
GET /api/v1/resources/{resource}/similar/
GET /api/v1/citations/
GET /api/v1/comparisons/
POST /api/v1/comparisons/
GET /api/v1/feedback/
GET /api/v1/feedback/{resource}/
PUT /api/v1/feedback/{resource}/
GET /api/v1/doubtful-ratings/
GET /api/v1/recommendations/
GET /api/v1/recommendations/complementary/
GET /api/v1/recommendations/new/
GET /api/v1/interests/
POST /api/v1/interests/
GET /api/v1/collaborators/
GET /api/v1/hidden-collaborators/
GET /api/v1/introductions/
GET /api/v1/contexts/
GET /api/v1/groups/
POST /api/v1/groups/
GET /api/v1/groups/suggested/
POST /api/v1/groups/join/{invitation}/
"""

MEMBER_REQUESTS = """
GET /groups/{group}/
POST /groups/{group}/
GET /groups/{group}/members/
POST /groups/{group}/members/ {"usernames": "the-outsider"}
GET /groups/{group}/join/
POST /groups/{group}/join/
POST /groups/{group}/leave/
GET /groups/lists/{list}/
GET /groups/lists/{waiting_list}/
GET /groups/lists/{waiting_list}/progress/
GET /groups/lists/{list}/citations/ris/
GET /groups/lists/{list}/add/?q=law{text}
POST /groups/lists/{list}/add/ {"link": "javascript:hostile()", "title": "{text}"}
GET /groups/{group}/calendar/
POST /groups/{group}/calendar/ {"feed": "on"}
GET /groups/{group}/lists/new/
POST /groups/{group}/lists/new/ {"name": "{text}"}
GET /groups/lists/{list}/rename/
POST /groups/lists/{list}/rename/ {"name": "{text}", "initial-name": "stale"}
GET /groups/lists/{list}/arrange/
GET /groups/lists/{list}/add/citation/
POST /groups/lists/{list}/add/citation/ {"title": "{text}", "type": "book", "url": "javascript:hostile()"}
GET /groups/lists/{list}/sections/new/
POST /groups/lists/{list}/sections/new/ {"title": "{text}"}
GET /groups/lists/{list}/weeks/
POST /groups/lists/{list}/weeks/ {"count": 2}
GET /groups/sections/{section}/
POST /groups/sections/{section}/ {"title": "{text}"}
POST /groups/sections/{section}/move/ {"direction": "up"}
GET /groups/sections/{section}/delete/
POST /groups/sections/{section}/delete/
POST /groups/sections/{section}/suggestions/
GET /groups/sections/{section}/progress/
POST /groups/entries/{entry}/move/ {"position": 2}
GET /groups/entries/{entry}/veto/
POST /groups/entries/{entry}/veto/
GET /groups/entries/{external_entry}/citation/
POST /groups/entries/{external_entry}/citation/ {"title": "{text}", "type": "book"}
GET /groups/entries/{external_entry}/remove/
POST /groups/entries/{external_entry}/remove/
GET /groups/entries/{entry}/
POST /groups/entries/{entry}/ {"note": "mine"}
POST /groups/entries/{entry}/mark/ {"vetoed": "on"}
GET /api/v1/groups/{group}/
GET /api/v1/groups/{group}/members/
POST /api/v1/groups/{group}/invitations/ {"username": "the-outsider"}
POST /api/v1/groups/{group}/join/
POST /api/v1/groups/{group}/leave/
GET /api/v1/groups/{group}/reading-lists/
POST /api/v1/groups/{group}/reading-lists/
GET /api/v1/reading-lists/{list}/
POST /api/v1/reading-lists/{list}/retry/
GET /api/v1/reading-lists/{list}/citations/ris/
POST /api/v1/reading-lists/{list}/items/ {"resource": {resource}}
PATCH /api/v1/reading-list-items/{entry}/ {"voted": true}
DELETE /api/v1/reading-list-items/{external_entry}/
PATCH /api/v1/reading-list-items/{external_entry}/citation/ {"pages": "1-2"}
PATCH /api/v1/reading-lists/{list}/ {"name": "Ours"}
POST /api/v1/reading-lists/{list}/sections/ {"title": "One"}
POST /api/v1/reading-lists/{list}/weeks/ {"count": 2}
GET /api/v1/reading-list-sections/{section}/
PATCH /api/v1/reading-list-sections/{section}/ {"position": 1}
DELETE /api/v1/reading-list-sections/{section}/
POST /api/v1/reading-list-sections/{section}/suggestions/
DELETE /api/v1/reading-list-sections/{section}/suggestions/
POST /api/v1/reading-list-sections/{section}/accept/
GET /api/v1/groups/{group}/calendar/
POST /api/v1/groups/{group}/calendar/
DELETE /api/v1/groups/{group}/calendar/
"""

OWNER_REQUESTS = """
POST /purchases/{purchase}/withdraw/
DELETE /api/v1/purchase-suggestions/{purchase}/
GET /compare/{open_round}/
GET /compare/{round}/
POST /compare/{round}/ {"layout": "matrix"}
GET /compare/{round}/working/
POST /compare/{round}/delete/
GET /profile/interests/{interest}/
POST /profile/interests/{interest}/ {"name": "{text}"}
GET /profile/interests/{interest}/split/
POST /profile/interests/{interest}/move/ {"resources": "{resource}", "preview": "true"}
POST /profile/interests/{interest}/move/ {"resources": "{resource}", "name": "{text}"}
GET /profile/interests/{interest}/merge/?target={interest}
POST /profile/interests/{interest}/merge/ {"target": "{interest}"}
POST /collaborators/{member}/ {"agreed": "true"}
POST /account/tokens/{token}/withdraw/
POST /groups/{group}/manage/ {"heir": "the-member", "confirmed": "on"}
GET /groups/{group}/rename/
POST /groups/{group}/rename/ {"name": "Mine"}
POST /groups/lists/{list}/manage/ {"shared": "off"}
GET /api/v1/comparisons/{round}/
DELETE /api/v1/comparisons/{round}/
POST /api/v1/comparisons/{round}/answers/ {"judgements": []}
POST /api/v1/comparisons/{round}/restore/
GET /api/v1/interests/{interest}/
PATCH /api/v1/interests/{interest}/ {"muted": true}
GET /api/v1/interests/{interest}/split/
POST /api/v1/interests/{interest}/split/ {"resources": [{resource}]}
POST /api/v1/interests/{interest}/move/ {"resources": [{resource}], "target": {interest}}
POST /api/v1/interests/{interest}/merge/ {"target": {interest}}
PATCH /api/v1/collaborators/the-member/ {"agreed": true}
DELETE /api/v1/tokens/{token}/
DELETE /api/v1/me/publications/{publication}/
DELETE /api/v1/follows/{follow}/
GET /api/v1/me/own-library/
PATCH /api/v1/groups/{group}/ {"name": "Mine"}
POST /api/v1/groups/{group}/owner/ {"username": "the-member"}
DELETE /api/v1/groups/{group}/members/the-member/
PATCH /api/v1/reading-lists/{list}/ {"shared": false}
"""

LIBRARIAN_REQUESTS = """
GET /admin/
GET /admin/login/
GET /admin/password_change/done/
GET /admin/jsi18n/
GET /admin/accounts/person/{owner}/aliases/1/remove/
POST /admin/accounts/person/{owner}/aliases/1/remove/
GET /admin/library/
GET /admin/status/
GET /admin/widget/
GET /admin/widget/?identifier={key}&heading={text}
GET /admin/widget/preview/?key={key}
POST /admin/status/jobs/{job}/retry/
POST /admin/status/test-mail/
POST /admin/library/bulkedit/{bulkedit}/undo/
POST /admin/library/duplicate/decide/
POST /admin/library/duplicate/merge_all/
POST /admin/library/import/{import}/start/
POST /admin/library/import/{import}/again/
POST /admin/library/import/{import}/discard/
POST /admin/library/import/{import}/preview/
GET /admin/library/import/{import}/remarks.csv
POST /admin/library/resource/paste/ {"text": "{text}"}
POST /admin/library/resource/{resource}/restore/
POST /admin/library/source/{source}/harvest/
GET /admin/library/suggestion/
POST /admin/library/suggestion/decide/
POST /admin/library/suggestion/undo/
GET /admin/recommender/evaluation/{evaluation}/csv/
GET /admin/recommender/usagetotal/
GET /admin/recommender/usagetotal/?export=disciplines
GET /admin/recommender/purchasesuggestion/
GET /admin/recommender/purchasesuggestion/?export=csv
POST /admin/recommender/purchasesuggestion/ {"work": "{purchase}", "status": "ordered"}
GET /api/v1/what-to-buy/
PUT /api/v1/what-to-buy/{purchase}/status/ {"status": "ordered"}
"""

FORBIDDEN_REQUESTS = """
GET /admin/nothing/
GET /demo/catalogue/
GET /admin/autocomplete/?app_label=recommender&model_name=feedback&field_name=nothing
GET /admin/r/0/1/
POST /admin/accounts/person/{owner}/password/
POST /accounts/oidc/university/login/
GET /accounts/oidc/university/login/
GET /accounts/oidc/university/login/callback/
POST /accounts/saml/university/login/
POST /accounts/saml/university/acs/
GET /accounts/saml/university/acs/finish/
GET /accounts/saml/university/sls/
GET /accounts/saml/university/metadata/
"""

# Intermediate steps of sign-in and sign-out. Outside a flow they redirect to its start for every role.
LOGIN_FLOW_REQUESTS = """
GET /accounts/logout/
POST /admin/logout/
GET /accounts/confirm-email/
GET /accounts/login/code/confirm/
GET /accounts/reauthenticate/code/
GET /accounts/reauthenticate/code/confirm/
GET /accounts/3rdparty/signup/
GET /accounts/3rdparty/login/error/
GET /accounts/social/connections/
GET /accounts/social/signup/
GET /accounts/social/login/cancelled/
GET /accounts/social/login/error/
"""

# For each admin model: the placeholder for an object's id, and the standard admin pages that a librarian may open.
ADMIN_MODELS = {
    "accounts/person": ("owner", "list change history"),
    "auth/group": ("role", ""),
    "library/bulkedit": ("bulkedit", "list change history"),
    "library/discipline": ("discipline", "list change history"),
    "library/duplicate": ("duplicate", "list change history"),
    "library/filesource": ("filesource", "list change history delete"),
    "library/import": ("import", "list add change history"),
    "library/resource": ("resource", "list add change history delete"),
    "library/source": ("source", "list add change history delete"),
    "library/unnamedsource": ("unnamedsource", "list add change history delete"),
    "recommender/context": ("context", "list add change history delete"),
    "recommender/evaluation": ("evaluation", "list add change history delete"),
    "recommender/listrules": ("listrules", "list change history"),
}


@dataclass(frozen=True)
class RequestCase:
    method: str
    url: str
    body: dict
    roles: tuple[str, ...] | None
    """The roles that are allowed, or None if authorization is not checked."""

    def __str__(self):
        return f"{self.method} {self.url}"

    def send_with(self, client, **options):
        if self.url.startswith("/api/"):
            return client.generic(self.method, self.url, json.dumps(self.body), "application/json", **options)
        return (client.get if self.method == "GET" else client.post)(self.url, self.body or None, **options)


def build_requests(placeholders):
    """Return a RequestCase for every listed line, with its `{name}` fields replaced from `placeholders`."""
    roles_by_table = {
        PUBLIC_REQUESTS: ROLES,
        SIGNED_IN_REQUESTS: ROLES[1:],
        MEMBER_REQUESTS: ("member", "owner"),
        OWNER_REQUESTS: ("owner",),
        FORBIDDEN_REQUESTS: (),
        LOGIN_FLOW_REQUESTS: None,
    }
    lines = [(line, roles) for table, roles in roles_by_table.items() for line in table.strip().splitlines()]
    lines += [(line, ("librarian",)) for line in LIBRARIAN_REQUESTS.strip().splitlines()]
    return [_parse_request(line, roles, placeholders) for line, roles in [*lines, *_generate_admin_lines()]]


def _generate_admin_lines():
    for model, (placeholder, allowed_pages) in ADMIN_MODELS.items():
        object_path = f"{{{placeholder}}}/"
        page_paths = {"list": "", "add": "add/"} | {
            page: f"{object_path}{page}/" for page in ("change", "history", "delete")
        }
        for page, url in page_paths.items():
            yield f"GET /admin/{model}/{url}", ("librarian",) if page in allowed_pages.split() else ()
        yield f"GET /admin/{model}/{object_path}", ("librarian",)


def _parse_request(line, roles, placeholders):
    method, url, body = f"{line} ".split(" ", 2)
    url = re.sub(r"\{(\w+)\}", lambda match: quote(str(placeholders[match[1]])), url)
    body = re.sub(r"\{(\w+)\}", lambda match: json.dumps(str(placeholders[match[1]]))[1:-1], body)
    return RequestCase(method, url, json.loads(body.strip() or "{}"), roles)
