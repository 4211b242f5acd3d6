import atexit
import os
import shutil
import tempfile

# Tests never touch the user's own data folder.
os.environ["ARGUMARK_HOME"] = tempfile.mkdtemp(prefix="argumark-tests-")
atexit.register(shutil.rmtree, os.environ["ARGUMARK_HOME"], ignore_errors=True)
# Playwright runs an event loop in the test's thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from argumark.settings import *  # noqa: F403
from argumark.settings import ARGUMARK_HOME, DATABASES

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads contend for it as they do on a running site.
    DATABASES["default"]["TEST"] = {"NAME": str(ARGUMARK_HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
