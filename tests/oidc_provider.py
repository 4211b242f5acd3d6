"""A real OpenID provider on loopback: django-oauth-toolkit, in a process of its own.

    python -m tests.oidc_provider PORT FOLDER CALLBACK_URL

It checks the client's secret, the callback address and PKCE. Every person claims the same address.
"""

import sys
from pathlib import Path

CLIENT_ID, SECRET, PASSWORD = "argumark", "the client's secret", "a university password"
PEOPLE = ("ada", "bo", "first")
EMAIL = "first@example.edu"
LOGIN_PAGE = """<!doctype html><title>University</title>
<form method="post">{% csrf_token %}{{ form }}<button>Log in</button></form>"""

urlpatterns = []


def configure(folder):
    import django
    from cryptography.hazmat.primitives import serialization as keys
    from cryptography.hazmat.primitives.asymmetric import rsa
    from django.conf import settings

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        keys.Encoding.PEM, keys.PrivateFormat.PKCS8, keys.NoEncryption()
    )
    pages = ("django.template.loaders.locmem.Loader", {"registration/login.html": LOGIN_PAGE})
    settings.configure(
        SECRET_KEY="provider",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        DATABASES={
            "default": {
                "ENGINE": "django.db.backends.sqlite3",
                "NAME": Path(folder, "provider.sqlite3"),
                "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
            }
        },
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "oauth2_provider"]),
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        SESSION_COOKIE_NAME="provider",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {"loaders": [pages, "django.template.loaders.app_directories.Loader"]},
            }
        ],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": {name: name for name in ("openid", "profile", "email")},
        },
    )
    django.setup()


def serve(port, callback):
    import waitress
    from django.contrib.auth.models import User
    from django.contrib.auth.views import LoginView
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator
    from oauth2_provider.settings import oauth2_settings

    class WithNames(OAuth2Validator):
        def get_additional_claims(self, request):
            name = f"{request.user.username}@example.edu"
            return {"preferred_username": name, "email": EMAIL, "email_verified": True}

    oauth2_settings.OAUTH2_VALIDATOR_CLASS = WithNames
    urlpatterns.append(path("accounts/login/", LoginView.as_view()))
    urlpatterns.append(path("o/", include("oauth2_provider.urls")))
    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    for name in PEOPLE:
        User.objects.create_user(name, password=PASSWORD)
    Application.objects.create(
        name="Argumark",
        client_id=CLIENT_ID,
        client_secret=SECRET,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris=callback,
    )
    server = waitress.create_server(get_wsgi_application(), host="127.0.0.1", port=port)
    print("ready", flush=True)
    server.run()


if __name__ == "__main__":
    configure(sys.argv[2])
    serve(int(sys.argv[1]), sys.argv[3])
