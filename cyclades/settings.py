"""One settings file, driven by the environment. docs/configuration.md lists the variables."""

import gettext
import re
from email.utils import quote
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import to_language, to_locale

from core import home
from cyclades import providers
from recommend.engine.choices import chosen_model

django_stubs_ext.monkeypatch()
env = environ.Env()

HOME = home.prepare()
INDEX_DIR = HOME / "index"
# A wheel carries the templates and static files inside the package; a checkout, beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = env.str("CYCLADES_SECRET_KEY", "") or home.secret_key(HOME)
DEBUG = env.bool("CYCLADES_DEBUG", False)

PUBLIC_URL = (env.str("CYCLADES_URL", "") or home.last_address(HOME)).rstrip("/")
_public = urlsplit(PUBLIC_URL)
if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
    raise ImproperlyConfigured("CYCLADES_URL must look like https://library.example.edu")
_host = f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname
ALLOWED_HOSTS = [_host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = "HTTP_X_FORWARDED_PROTO", "https"
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Both bind other hosts of the domain and are slow to undo, so they are opt-in.
    SECURE_HSTS_PRELOAD = env.bool("CYCLADES_HSTS_PRELOAD", False)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD or env.bool(
        "CYCLADES_HSTS_SUBDOMAINS", False
    )
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("CYCLADES_PROXIES", 0)
INTERNAL_HOSTS = env.str("CYCLADES_INTERNAL_HOSTS", "").lower().replace(",", " ").split()

_database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "database" / "cyclades.sqlite3"}
)
if _database.get("ENGINE") == "django.db.backends.sqlite3":
    _database["ENGINE"] = "core.sqlite"
    # A deferred transaction that starts to write fails at once if another writer got in first.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; "
        "PRAGMA journal_size_limit=67108864; PRAGMA secure_delete=FAST",
    }
elif _database.get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name")
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Rate limits count here, so that all web processes share them.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "core_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

CELERY_APP = "cyclades.celery.app"
REDIS_URL = env.str("REDIS_URL", "")
if REDIS_URL and not REDIS_URL.startswith(("redis://", "rediss://")):
    raise ImproperlyConfigured("REDIS_URL must look like redis://host:6379/0")

JOB_LEASE_SECONDS = max(env.int("CYCLADES_LEASE_SECONDS", 30), 3)
IDLE_SECONDS = env.int("CYCLADES_IDLE_SECONDS", 300)

OPENSEARCH_URL = env.str("OPENSEARCH_URL", "").rstrip("/")
if OPENSEARCH_URL and not OPENSEARCH_URL.startswith(("http://", "https://")):
    raise ImproperlyConfigured("OPENSEARCH_URL must look like https://user:password@host:9200")
OPENSEARCH_CA = env.str("CYCLADES_OPENSEARCH_CA", "")
OPENSEARCH_PREFIX = env.str("CYCLADES_OPENSEARCH_PREFIX", "cyclades")
if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", OPENSEARCH_PREFIX):
    raise ImproperlyConfigured("CYCLADES_OPENSEARCH_PREFIX takes small letters, digits, - and _")

BACKUP_FOLDER = Path(env.str("CYCLADES_BACKUP_FOLDER", "") or HOME / "backups").expanduser()
BACKUP_HOURS = env.float("CYCLADES_BACKUP_HOURS", 24)
BACKUPS_KEPT = max(env.int("CYCLADES_BACKUPS_KEPT", 7), 1)
METRICS_TOKEN = env.str("CYCLADES_METRICS_TOKEN", "")
API_REQUESTS_A_MINUTE = env.int("CYCLADES_API_RATE", 10_000)

SMTP_HOST = env.str("CYCLADES_SMTP_HOST", "")
_security = env.str("CYCLADES_SMTP_SECURITY", "starttls").lower()
_SMTP_PORTS = {"starttls": 587, "tls": 465, "none": 25}
if _security not in _SMTP_PORTS:
    raise ImproperlyConfigured("CYCLADES_SMTP_SECURITY must be starttls, tls or none")
MAILERS = {
    "default": {
        "OPTIONS": {
            "host": SMTP_HOST,
            "port": env.int("CYCLADES_SMTP_PORT", _SMTP_PORTS[_security]),
            "use_tls": _security == "starttls",
            "use_ssl": _security == "tls",
            "username": env.str("CYCLADES_SMTP_USER", ""),
            "password": env.str("CYCLADES_SMTP_PASSWORD", ""),
            "timeout": 15,
        }
    }
}
_sender = env.str("CYCLADES_MAIL_FROM", "") or "Cyclades <cyclades@localhost>"
_name, _, _address = (part.strip(' ">') for part in _sender.rpartition("<"))
# Django refuses a name with a comma or a full stop unless it is in quotes.
DEFAULT_FROM_EMAIL = f'"{quote(_name)}" <{_address}>' if _name else _address

EMBEDDING_MODEL = chosen_model()
CONTACT = env.str("CYCLADES_CONTACT", "").strip()
if CONTACT and not re.fullmatch(r"[!-~]+@[\w-]+(\.[\w-]+)+", CONTACT, re.ASCII):
    raise ImproperlyConfigured(
        "CYCLADES_CONTACT must be an e-mail address, such as ada@example.org"
    )

LOG_FOLDER = env.str("CYCLADES_LOG_FOLDER", "")
LOG_GATEWAYS = env.str("CYCLADES_LOG_GATEWAYS", "").replace(",", " ").split()
DOI_RESOLVER = env.str("CYCLADES_DOI_RESOLVER", "https://doi.org").rstrip("/")
ARXIV_API = env.str("CYCLADES_ARXIV_API", "https://export.arxiv.org/api/query")

OWN_APPS = [
    "portal",
    "recommend",
    "mining",
    "exchange",
    "communities",
    "activity",
    "folders",
    "harvest",
    "search",
    "catalog",
    "accounts",
    "core",
]
INSTALLED_APPS = [
    *OWN_APPS,
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "core.proxy.assume_https",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "core.web.PagesMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "core.login.LoginRequiredMiddleware",
    "accounts.web.local_time",
    "accounts.audit.middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.two_factor.Requirement",
]

ROOT_URLCONF = "cyclades.urls"
FORM_RENDERER = "core.web.FormRenderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "core.templatetags.translating",
                "core.templatetags.ui",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "portal.context.site",
            ],
        },
    }
]

MEDIA_ROOT = HOME / "uploads"
S3_BUCKET = env.str("CYCLADES_S3_BUCKET", "")
if S3_BUCKET:
    STORAGES = {**global_settings.STORAGES, "default": {"BACKEND": "core.s3.Storage"}}
    AWS_STORAGE_BUCKET_NAME = S3_BUCKET
    AWS_S3_ENDPOINT_URL = env.str("CYCLADES_S3_URL", "") or None
    AWS_S3_REGION_NAME = env.str("CYCLADES_S3_REGION", "us-east-1")
    AWS_S3_ACCESS_KEY_ID = env.str("CYCLADES_S3_ACCESS_KEY", "")
    AWS_S3_SECRET_ACCESS_KEY = env.str("CYCLADES_S3_SECRET_KEY", "")
    if not (AWS_S3_ACCESS_KEY_ID and AWS_S3_SECRET_ACCESS_KEY):
        raise ImproperlyConfigured("S3 needs CYCLADES_S3_ACCESS_KEY and CYCLADES_S3_SECRET_KEY")
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700
MAX_UPLOAD_BYTES = env.int("CYCLADES_UPLOAD_MB", 100) << 20
PROJECT_QUOTA_BYTES = env.int("CYCLADES_QUOTA_MB", 5120) << 20

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # No collectstatic step.

# One language for the install, so that pages, mail and stored messages agree.
LANGUAGE_CODE = to_language(env.str("CYCLADES_LANGUAGE", "") or "en")
LOCALE_PATHS = [HOME / "locale"]
LANGUAGES = [(LANGUAGE_CODE, LANGUAGE_CODE)]
if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{2,8})*", LANGUAGE_CODE) or not any(
    gettext.find("django", folder, [to_locale(LANGUAGE_CODE)])
    for folder in (*LOCALE_PATHS, Path(global_settings.__file__).with_name("locale"))
):
    raise ImproperlyConfigured(
        "CYCLADES_LANGUAGE must be a code such as de or pt-br, which Django knows or which has a "
        f"compiled catalogue in {LOCALE_PATHS[0]}"
    )
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
_VALIDATION = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATION}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATION}.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "accounts.adapter.AccountAdapter"
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Cyclades] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_FORMS = {
    "add_email": "accounts.allauth_forms.AddEmailForm",
    "change_password": "accounts.allauth_forms.ChangePasswordForm",
    "login": "accounts.allauth_forms.LoginForm",
    "reset_password": "accounts.allauth_forms.ResetPasswordForm",
    "reset_password_from_key": "accounts.allauth_forms.ResetPasswordKeyForm",
    "set_password": "accounts.allauth_forms.SetPasswordForm",
    "signup": "accounts.allauth_forms.SignupForm",
}
ACCOUNT_LOGIN_METHODS = {"email"}
# By address, these leave room for a lecture hall behind one.
ACCOUNT_RATE_LIMITS = {
    "login": "300/m/ip",
    "login_failed": "60/m/ip,5/5m/key",
    "signup": "100/m/ip",
}
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_DISPLAY = str
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
MFA_ADAPTER = "accounts.two_factor.Adapter"
MFA_TOTP_ISSUER = f"Cyclades ({_public.hostname})"
MFA_TOTP_TOLERANCE = 1  # A code is still good while it is being typed.
SOCIALACCOUNT_ADAPTER = "accounts.single_sign_on.Adapter"
SOCIALACCOUNT_AUTO_SIGNUP = False  # Newcomers are asked whether they want to be discoverable.
SOCIALACCOUNT_FORMS = {"signup": "accounts.allauth_forms.ProviderSignupForm"}
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": providers.configured(env)}}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["core.limits.ApiThrottle"],
    "NUM_PROXIES": ALLAUTH_TRUSTED_PROXY_COUNT,
    "DEFAULT_PAGINATION_CLASS": "core.api.Pagination",
    "DEFAULT_PARSER_CLASSES": ["core.api.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "core.api_views.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Cyclades API",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Make a token under Settings, API tokens.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # Choices stay inline, where they are used.
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_SETTINGS": {"deepLinking": False},  # It puts links inside buttons.
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/logo.svg",
}

_level = env.str("CYCLADES_LOG_LEVEL", "warning").upper()
if _level not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("CYCLADES_LOG_LEVEL must be info, warning or error")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{app: {"level": _level} for app in OWN_APPS},
        "django": {"handlers": [], "level": "ERROR"},  # Warnings quote paths, secret links too.
        "requests_hardened": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},  # It warns whenever all threads are busy.
    },
}
