"""Settings, all drawn from the environment and the data folder."""

import os
import re
import secrets
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, urlsplit

import dj_database_url
import platformdirs
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from annotation.accounts.environment import read_passwords, read_sign_on
from annotation.common.files.limits import MAX_FILES
from annotation.jobs.failures import one_line_for_outages
from argumark.home import make_private
from argumark.job_kinds import JOB_KINDS  # noqa: F401

_home = os.environ.get("ARGUMARK_HOME") or platformdirs.user_data_dir("argumark")
ARGUMARK_HOME = Path(_home).expanduser().resolve()
try:
    make_private(ARGUMARK_HOME)
except OSError as error:
    raise ImproperlyConfigured(f"ARGUMARK_HOME must be a folder you can write: {error}") from error

# A wheel holds templates and static files inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def _stored_secret() -> str:
    path = ARGUMARK_HOME / "secret-key"
    with FileLock(ARGUMARK_HOME / "secret-key.lock"):
        if not path.exists() or not path.read_text():  # empty: a full disk, the last time
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def _address(name: str, example: str, *other_schemes: str) -> str:
    """The value is not quoted in the error, because it may hold a password."""
    address = os.environ.get(name, "")
    schemes = (example.partition(":")[0], *other_schemes)
    if address and not address.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"{name} must look like {example}")
    try:
        _ = urlsplit(address).port
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} has a wrong host or port. In a password, write / as %2F, ? as %3F, # as %23."
        ) from None
    return address


SECRET_KEY = os.environ.get("ARGUMARK_SECRET_KEY") or _stored_secret()
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]

# The address that people type, when it is not this computer's own.
ARGUMARK_URL = _address("ARGUMARK_URL", "https://argumark.example.org", "http").rstrip("/")
if ARGUMARK_URL:
    _url = urlsplit(ARGUMARK_URL)
    if not _url.hostname or _url.path:
        raise ImproperlyConfigured("ARGUMARK_URL takes a host name of its own, with no path.")
    ALLOWED_HOSTS.append(f"[{_url.hostname}]" if ":" in _url.hostname else _url.hostname)
    CSRF_TRUSTED_ORIGINS = [ARGUMARK_URL]

# Python runs one thread at a time, so a second core needs a second process. Each takes memory,
# and beyond two they would mostly wait for the same write lock.
_processes = os.environ.get("ARGUMARK_WEB_PROCESSES") or str(min(os.cpu_count() or 1, 2))
if not (_processes.isdecimal() and 1 <= int(_processes) <= 32):
    raise ImproperlyConfigured("ARGUMARK_WEB_PROCESSES must be a number from 1 to 32.")
WEB_PROCESSES = int(_processes)

if ARGUMARK_URL.startswith("https:"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    # Also without single sign-on, so that a database or a backup fits either setting.
    "allauth.account",
    "allauth.socialaccount",
    "annotation",
    "mlworker",
    "skill",
    "argumark",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "annotation.common.pages.static_files.StaticFilesMiddleware",
    "csp.middleware.CSPMiddleware",
    "annotation.common.pages.send_once.SendOnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation.common.pages.returning.RefusalMiddleware",
]

DATA_UPLOAD_MAX_NUMBER_FILES = MAX_FILES
ROOT_URLCONF = "argumark.urls"
FORM_RENDERER = "annotation.common.pages.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "annotation.common.pages.figures",
                "annotation.jobs.progress",
                "annotation.common.pages.forms",
                "annotation.questions.template_tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "annotation.projects.navigation.page_context",
            ],
        },
    }
]

if _address("DATABASE_URL", "postgres://user:password@host/database", "postgresql"):
    try:
        DATABASES = {"default": dj_database_url.config(conn_max_age=60, conn_health_checks=True)}
    except ValueError as error:
        raise ImproperlyConfigured(f"DATABASE_URL: {error}") from error
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
else:
    DATABASES = {
        "default": {
            "ENGINE": "annotation.common.sqlite",
            "NAME": str(ARGUMARK_HOME / "argumark.sqlite3"),
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # A deferred transaction that starts to write fails at once instead of waiting.
                "transaction_mode": "IMMEDIATE",
                "timeout": 120,
                "init_command": (
                    # The log shrinks again after a large import.
                    "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=67108864;"
                    # An acknowledged answer is on the disk, and survives a power cut.
                    "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
                ),
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CACHES = {
    # Shared by all processes. allauth counts wrong passwords in whichever is the default.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "annotation_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 10**9},  # a count that was dropped would allow more guesses
    },
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

SIGN_ON = read_sign_on(os.environ)
PASSWORDS = read_passwords(os.environ, SIGN_ON)
SOCIALACCOUNT_ADAPTER = "annotation.accounts.views.provider.Adapter"

AUTH_USER_MODEL = "annotation.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "UserAttributeSimilarity", "CommonPassword", "NumericPassword")
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "sign-in"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

_api_rate = os.environ.get("ARGUMARK_API_RATE") or "1200/minute"
if not re.fullmatch(r"[1-9][0-9]*/[smhd][a-z]*", _api_rate):
    raise ImproperlyConfigured(
        "ARGUMARK_API_RATE must look like 600/minute (or second, hour, day)."
    )

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["annotation.accounts.authentication.PersonalToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_THROTTLE_CLASSES": ["annotation.accounts.authentication.ApiRate"],
    "DEFAULT_THROTTLE_RATES": {"user": _api_rate},
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotation.common.api.errors.reply_to_error",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Argumark API",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
    "POSTPROCESSING_HOOKS": ["argumark.api.schema.state_strictness"],
}

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True


USE_I18N = False
TIME_ZONE = "UTC"

REDIS_URL = _address("REDIS_URL", "redis://host:6379/0", "rediss", "redis+socket")
if REDIS_URL and not find_spec("redis"):
    raise ImproperlyConfigured('REDIS_URL needs the team extra: pip install ".[team]" in a clone.')
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    # A page that starts a job must not hang on a broker that is down.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        # Or a job that ends while Redis is down is never acknowledged, and its worker asks for no
        # other. Redis need not remember what it handed out: the job's row does.
        "ack_emulation": False,
    }
    if REDIS_URL.startswith("rediss:"):  # kombu would accept any certificate
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
else:
    CELERY_BROKER_URL = f"sqla+sqlite:///{quote(str(ARGUMARK_HOME))}/broker.sqlite3"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # a worker waits for as long as it takes
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # only silences a warning
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "%(asctime)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "timed",
            "filters": [one_line_for_outages],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        # The sender is told the limit, and nothing is wrong with the site.
        "django.security.RequestDataTooBig": {"level": "CRITICAL"},
        "django.security.TooManyFieldsSent": {"level": "CRITICAL"},
        "django.security.TooManyFilesSent": {"level": "CRITICAL"},
    },
}

# Libraries read these as they load. The product contacts the model hub for models, and no more.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
# Torch's idle threads would otherwise spin, and take the cores that pages need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A worker serves no pages, so it need not load and check them all.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
