import errno
import os

POSTGRESQL_DISK_FULL = "53100"


class Refusal(Exception):
    """A request that cannot be met. The message names the cause, for the person who asked."""


def is_disk_full(error: BaseException) -> bool:
    """Looks through the causes too: a rollback on a full disk raises errors of its own."""
    if (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        # Libraries in Rust, such as safetensors and the hub's downloader, give only the words.
        or f"{os.strerror(errno.ENOSPC)} (os error" in str(error)
    ):
        return True
    earlier = error.__cause__ or error.__context__
    return earlier is not None and is_disk_full(earlier)


def first_line(error: BaseException) -> str:
    """Enough of a library's message to quote in a refusal."""
    return str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
