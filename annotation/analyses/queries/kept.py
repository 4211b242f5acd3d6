"""What takes long to read from a large project, kept for every web process and across restarts."""

import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from hashlib import sha256
from importlib.metadata import version
from typing import Any, TypeVar, cast

from annotation.analyses.models import KeptReading
from annotation.projects.models import Project

T = TypeVar("T")
Reader = TypeVar("Reader", bound=Callable[..., Any])
# Another version's classes may differ.
VERSION = version("argumark")
_collected: ContextVar[dict[str, bytes] | None] = ContextVar("collected", default=None)


def recall(project: Project, key: object, read: Callable[[], T]) -> T:
    """`key` names the reading and all that it depends on."""
    digest = sha256(repr((VERSION, key)).encode()).hexdigest()
    stored = KeptReading.objects.filter(project=project, digest=digest).first()
    value: T = pickle.loads(zlib.decompress(stored.value)) if stored else read()
    if (collected := _collected.get()) is not None:
        collected[digest] = bytes(stored.value) if stored else zlib.compress(pickle.dumps(value), 1)
    return value


def kept(in_memory: int) -> Callable[[Reader], Reader]:
    """For a function of a project and then of all that its result depends on."""

    def decorate(read: Reader) -> Reader:
        @lru_cache(in_memory)
        def remembered(project: Project, *rest: Any) -> Any:
            key = (read.__module__, read.__name__, rest)
            return recall(project, key, lambda: read(project, *rest))

        @wraps(read)
        def chosen(*arguments: Any) -> Any:
            return (remembered.__wrapped__ if is_collecting() else remembered)(*arguments)

        chosen.cache_clear = remembered.cache_clear  # type: ignore[attr-defined]
        return cast(Reader, chosen)

    return decorate


def is_collecting() -> bool:
    return _collected.get() is not None


@contextmanager
def collecting() -> Iterator[dict[str, bytes]]:
    """By digest, every reading that the block asks for. None of them stays in memory."""
    token = _collected.set(readings := dict[str, bytes]())
    try:
        yield readings
    finally:
        _collected.reset(token)
