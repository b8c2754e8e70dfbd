"""Environment variable parsing, the data directory and the stored secret key."""

import contextlib
import os
import re
import secrets
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

_ORIGIN_PATTERN = r"(?i)https?://([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?/?"
_RATE_PATTERN = r"[1-9][0-9]*/([smhd]|(sec|second|min|minute|hr|hour|day)s?)"
_DEFAULT_PORTS = {"http": 80, "https": 443}

env = environ.Env()

DEMO = env.bool("BOOKWHEEL_DEMO", default=False)

DATA_DIR = Path(env.str("BOOKWHEEL_DATA_DIR", default="") or user_data_path("bookwheel")).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
if DEMO:
    DATA_DIR /= "demo"
    DATA_DIR.mkdir(mode=0o700, exist_ok=True)


def read_non_demo_variable(variable: str) -> str:
    """Return the value of `variable`, or "" if it is unset or in the demo, which must not use production services."""
    return "" if DEMO else env.str(variable, default="")


def validate_variable(variable: str, value: str, pattern: str, expected: str) -> str:
    """Return `value` if it is empty or matches `pattern`. `expected` describes the pattern in the error message."""
    if value and not re.fullmatch(pattern, value):
        raise ImproperlyConfigured(f"{variable} must be {expected}, not “{value}”.")
    return value


def read_integer(variable: str, default: int, *, minimum: int = 0) -> int:
    """Return the whole number in `variable`, or `default` if it is unset or empty."""
    value = env.str(variable, default="").strip() or str(default)
    if not value.isdecimal() or int(value) < minimum:
        raise ImproperlyConfigured(f"{variable} must be a whole number, {minimum} or more, not “{value}”.")
    return int(value)


def read_rate(variable: str, default: str) -> str:
    """Return the rate limit in `variable`, in REST framework's notation, or `default` if it is unset or empty."""
    expected = f"a number of requests per second, minute, hour or day, such as {default}"
    return validate_variable(variable, env.str(variable, default="").strip() or default, _RATE_PATTERN, expected)


def read_time_zone(variable: str) -> str:
    """Return the IANA time zone name in `variable`, or UTC if it is unset or empty."""
    name = env.str(variable, default="").strip() or "UTC"
    try:
        return ZoneInfo(name).key
    except ZoneInfoNotFoundError, OSError, ValueError:
        raise ImproperlyConfigured(f"{variable} must be a time zone such as Europe/Berlin, not “{name}”.") from None


def read_http_url(variable: str) -> str:
    """Return the HTTP or HTTPS URL in `variable`, or "" if it is unset or in the demo."""
    expected = "an address that begins with https:// or http://"
    return validate_variable(variable, read_non_demo_variable(variable), r"https?://\S+", expected)


def read_origins(variable: str) -> list[str]:
    """Return the comma-separated origins in `variable`."""
    return [_parse_origin(variable, value) for value in env.str(variable, default="").replace(",", " ").split()]


def _parse_origin(variable: str, value: str) -> str:
    """Return `value` as a browser serializes it in the Origin header: lower-case ASCII, with no default port."""
    expected = "origins with no path or wildcard, such as https://www.example.edu"
    parts = urlsplit(validate_variable(variable, value, _ORIGIN_PATTERN, expected).lower())
    try:
        host = parts.netloc.removesuffix(f":{parts.port}").encode("idna").decode()
    except ValueError as error:
        raise ImproperlyConfigured(f"{variable} has an invalid origin “{value}”: {error}") from None
    return f"{parts.scheme}://{host}" + ("" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}")


def read_choice(variable: str, *alternatives: str) -> str:
    """Return the lowercased value of `variable`, which must be unset, "default" or one of `alternatives`."""
    choices = ("default", *alternatives)
    value = env.str(variable, default="").strip().lower() or "default"
    if value not in choices:
        raise ImproperlyConfigured(f"{variable} is “{value}”, but must be one of: {', '.join(choices)}.")
    return value


def load_or_create_secret_key() -> str:
    path = DATA_DIR / "secret-key"
    if not path.exists():
        # Hard-linking a complete file is atomic, so processes that start concurrently read the same key.
        with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as file, contextlib.suppress(FileExistsError):
            file.write(secrets.token_urlsafe(50))
            file.flush()
            os.link(file.name, path)
    return path.read_text().strip()
