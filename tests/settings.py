"""The real settings, in a scratch home and deaf to the developer's own environment."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("CYCLADES_") or name in ("DATABASE_URL", "REDIS_URL", "OPENSEARCH_URL"):
        del os.environ[name]
_home = tempfile.mkdtemp(prefix="cyclades-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    CYCLADES_HOME=_home,
    CYCLADES_MODEL="off",
    CYCLADES_URL="http://testserver",
    CYCLADES_INTERNAL_HOSTS="127.0.0.1",
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
)

from cyclades.settings import *  # noqa: E402, F403
from cyclades.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, so that threads lock each other out as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or each test client would list all static files first.
