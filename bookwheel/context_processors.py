"""The context of every template. Values that need a query are evaluated lazily."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from accounts.notices import count_unseen_notices
from library.models.resources import Discipline


def get_site_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "library_name": settings.LIBRARY_NAME,
        "demo": settings.DEMO,
        "public_catalogue": settings.PUBLIC_CATALOGUE,
        "privacy_notice_url": settings.PRIVACY_NOTICE_URL,
        "accessibility_statement_url": settings.ACCESSIBILITY_STATEMENT_URL,
        "discipline_names": SimpleLazyObject(Discipline.load_names),
        "unseen_notice_count": lambda: count_unseen_notices(request.user) if request.user.is_authenticated else 0,
    }
