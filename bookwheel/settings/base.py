"""Core Django, REST framework and logging settings."""

from pathlib import Path

from .environment import DATA_DIR as DATA_DIR
from .environment import DEMO as DEMO
from .environment import env, load_or_create_secret_key, read_non_demo_variable, read_rate, read_time_zone

PACKAGE_DIR = Path(__file__).resolve().parent.parent
# templates/ and static/ are inside the package in a wheel, and beside it in a checkout.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DEBUG = env.bool("BOOKWHEEL_DEBUG", default=False)
SECRET_KEY = read_non_demo_variable("BOOKWHEEL_SECRET_KEY") or load_or_create_secret_key()

INSTALLED_APPS = [
    "bookwheel",
    "recommender",
    "library",
    "accounts",
    "jobs",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "allauth.socialaccount.providers.saml",
    "crispy_forms",
    "crispy_bootstrap5",
    "django_htmx",
    "django_include_bootstrap",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "bookwheel.middleware.activate_request_language",
    "bookwheel.middleware.WriteConflictMiddleware",
    # These two precede the session middleware, as they need its final response.
    "accounts.middleware.ErasedAccountMiddleware",
    "bookwheel.submissions.middleware.RepeatedSubmissionMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "bookwheel.middleware.UserLanguageMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "bookwheel.middleware.disable_caching_by_default",
    "bookwheel.middleware.limit_search_length",
]

ROOT_URLCONF = "bookwheel.urls"
AUTH_USER_MODEL = "accounts.Person"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "bookwheel.context_processors.get_site_context",
            ],
        },
    }
]
CRISPY_ALLOWED_TEMPLATE_PACKS = CRISPY_TEMPLATE_PACK = "bootstrap5"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

TIME_ZONE = read_time_zone("BOOKWHEEL_TIME_ZONE")

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

REST_FRAMEWORK: dict[str, object] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["accounts.api.parsers.UnicodeJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["accounts.api.throttling.PersonThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": read_rate("BOOKWHEEL_API_RATE", "1200/minute")},
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Bookwheel API",
    "DESCRIPTION": "Everything that a researcher can do on the site. Send `Authorization: Token …`, or sign in.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "ENUM_NAME_OVERRIDES": {
        "Label": "library.linguistic.S5.labels",
        "ResourceType": "library.models.resources.Resource.Type",
        "Discipline": "library.disciplines.SLUGS",
        "PurchaseStatus": ["open", "ordered", "declined"],
        "StatusEnum": "jobs.models.Job.Status",
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {
        "validatorUrl": None,
        "docExpansion": "list",
        "syntaxHighlight": False,
        "defaultModelsExpandDepth": -1,
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {
        "paths": {"()": "bookwheel.log_filters.RequestPathFilter"},
        "outages": {"()": "jobs.outages.OutageLogFilter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["paths", "outages"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Django's default handler emails the details of failed requests, which would disclose users' reading.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
