"""The languages of pages and mail."""

from django.conf.locale import LANG_INFO
from django.utils.translation import to_language

from .base import PACKAGE_DIR
from .environment import DATA_DIR, env

SHIPPED_LANGUAGES = {"en-gb": "English", "de": "Deutsch", "es": "Español", "fr": "Français"}


def _list_languages(library_codes: list[str]) -> list[tuple[str, str]]:
    """Return (code, native name) pairs. A variant in `library_codes`, such as de-at, replaces the shipped language."""
    base_codes = {code.partition("-")[0] for code in library_codes}
    names = {code: name for code, name in SHIPPED_LANGUAGES.items() if code.partition("-")[0] not in base_codes}
    for code in library_codes:
        info = LANG_INFO.get(code) or LANG_INFO.get(code.partition("-")[0])
        name = SHIPPED_LANGUAGES.get(code) or str(info.get("name_local", code) if info else code)
        names[code] = name[0].upper() + name[1:]
    return sorted(names.items(), key=lambda item: item[1])


_configured_code = to_language(env.str("BOOKWHEEL_LANGUAGE", default=""))
_library_codes = [to_language(path.parts[-3]) for path in DATA_DIR.glob("locale/*/LC_MESSAGES/django.mo")]
if _configured_code:
    # A catalogue for `de` also serves `de-at`, so it is not a second language.
    _library_codes = [_configured_code, *(code for code in _library_codes if code != _configured_code.split("-")[0])]

LANGUAGE_CODE = _configured_code or "en-gb"
LANGUAGE_FOLLOWS_BROWSER = not _configured_code
LANGUAGES = _list_languages(_library_codes)
# `makemessages` writes to the first path, unless a source file is under the parent of another.
LOCALE_PATHS = [DATA_DIR / "locale", PACKAGE_DIR / "translations" / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
