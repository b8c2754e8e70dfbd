"""The site URL, database, backup, broker, cache and mail settings."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.core.exceptions import ImproperlyConfigured

from .base import REST_FRAMEWORK
from .environment import DATA_DIR, DEMO, env, read_integer, read_non_demo_variable


def _read_url(name: str, *schemes: str) -> str:
    """Return the URL in the variable `name`, with one of `schemes`. The error omits the URL: it can hold a password."""
    url = read_non_demo_variable(name)
    if url and url.partition("://")[0] not in schemes:
        raise ImproperlyConfigured(f"{name} must begin with {' or '.join(f'{scheme}://' for scheme in schemes)}")
    return url


def _validate_redis_tls_options(url: str) -> None:
    """Reject options in the query of `url` that disable certificate verification or name a missing file."""
    for name, value in parse_qsl(urlsplit(url).query):
        if name.startswith("ssl_") and not url.startswith("rediss://"):
            raise ImproperlyConfigured(f"REDIS_URL must begin with rediss:// to use {name}.")
        if value.lower() != {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}.get(name, value.lower()):
            raise ImproperlyConfigured(
                f"REDIS_URL must not set {name}={value}: the server's certificate is always verified. "
                "To trust a private CA, set ssl_ca_certs=/path/to/ca.pem instead."
            )
        if name in ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile") and not Path(value).is_file():
            raise ImproperlyConfigured(f"REDIS_URL must name an existing file in {name}, not “{value}”.")


SITE_URL = _read_url("BOOKWHEEL_SITE_URL", "https", "http").rstrip("/")
# `up` records the address that it serves, so that other commands print links to it.
LOCAL_URL_FILE = DATA_DIR / "local-url"
_recorded_url = LOCAL_URL_FILE.read_text() if LOCAL_URL_FILE.exists() else ""
SITE_URL = SITE_URL or env.str("BOOKWHEEL_LOCAL_URL", default=_recorded_url or "http://127.0.0.1:8000")
_site_url_parts = urlsplit(SITE_URL)
if not _site_url_parts.hostname or _site_url_parts.path or _site_url_parts.query:
    raise ImproperlyConfigured("BOOKWHEEL_SITE_URL must be a host with no path, such as https://books.example.edu")
_hostname = _site_url_parts.hostname
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", f"[{_hostname}]" if ":" in _hostname else _hostname]
CSRF_TRUSTED_ORIGINS = [SITE_URL]

_uses_tls = _site_url_parts.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = _uses_tls
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _uses_tls else None
SECURE_SSL_HOST = _site_url_parts.netloc
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _uses_tls else 0
# Browsers' HSTS preload list takes whole domains, which is the university's decision and not one site's.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
ALLAUTH_TRUSTED_PROXY_COUNT = REST_FRAMEWORK["NUM_PROXIES"] = read_integer("BOOKWHEEL_PROXIES", int(_uses_tls))

DATABASE_URL = _read_url("DATABASE_URL", "postgres", "postgresql", "sqlite")
_database: dict[str, Any] = (
    env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "bookwheel.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=67108864; PRAGMA secure_delete=FAST",
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 5, **_database.get("OPTIONS", {})}
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

BACKUP_DIR = Path(read_non_demo_variable("BOOKWHEEL_BACKUP_DIR") or DATA_DIR / "backups").expanduser()
BACKUPS_KEPT = 0 if DEMO else read_integer("BOOKWHEEL_BACKUPS_KEPT", 7)

REDIS_URL = _read_url("REDIS_URL", "redis", "rediss")
_validate_redis_tls_options(REDIS_URL)
REDIS_TIMEOUTS = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}
QUEUE_FILE = DATA_DIR / "queue.sqlite3"
CELERY_APP = "bookwheel.celery.app"
JOB_LEASE_SECONDS = read_integer("BOOKWHEEL_JOB_LEASE", 30, minimum=1)

CACHES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": DATA_DIR / "cache",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    },
    "api": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 10_000}},
}
if REDIS_URL:
    _redis = {"BACKEND": "bookwheel.cache.FallbackRedisCache", "LOCATION": REDIS_URL, "OPTIONS": REDIS_TIMEOUTS}
    CACHES = dict.fromkeys(CACHES, _redis)

_mail_url = _read_url("BOOKWHEEL_MAIL_URL", "smtp", "smtp+tls", "smtp+ssl")
MAIL_ENABLED = bool(_mail_url) or DEMO
# Without a server, mail is discarded: the console backend would log users' reading and password reset links.
_mail_backend = "smtp" if _mail_url else "console" if DEMO else "dummy"
MAILERS: dict[str, dict[str, Any]] = {"default": {"BACKEND": f"django.core.mail.backends.{_mail_backend}.EmailBackend"}}
if _mail_url:
    _mail = env.email_url_config(_mail_url)
    MAILERS["default"]["OPTIONS"] = {
        "host": _mail["EMAIL_HOST"] or "localhost",
        "port": _mail["EMAIL_PORT"],
        "username": _mail["EMAIL_HOST_USER"],
        "password": _mail["EMAIL_HOST_PASSWORD"],
        "use_tls": _mail.get("EMAIL_USE_TLS"),
        "use_ssl": _mail.get("EMAIL_USE_SSL"),
        "timeout": 10,
    }
else:
    SILENCED_SYSTEM_CHECKS.append("mail.E001")  # A mail server is optional.
DEFAULT_FROM_EMAIL = env.str("BOOKWHEEL_MAIL_FROM", default="") or f"bookwheel@{_hostname}"
OPERATOR_EMAIL = read_non_demo_variable("BOOKWHEEL_OPERATOR_EMAIL")
