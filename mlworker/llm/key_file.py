"""The endpoint's key, in a private file that backups leave out."""

import json
import os
import tempfile
from pathlib import Path

from django.conf import settings


def read_key(address: str) -> str:
    """Empty unless it was stored for this very address."""
    try:
        return json.loads(_path().read_text()).get(address, "")
    except (FileNotFoundError, ValueError):
        return ""


def write_key(address: str, key: str) -> None:
    if not key:
        _path().unlink(missing_ok=True)
        return
    handle, unfinished = tempfile.mkstemp(prefix=".llm-key", dir=settings.ARGUMARK_HOME)
    with os.fdopen(handle, "w") as file:
        json.dump({address: key}, file)
    Path(unfinished).replace(_path())


def _path() -> Path:
    return settings.ARGUMARK_HOME / "llm-key"
