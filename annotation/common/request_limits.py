"""What a request that is too large is told, by pages, the API and the web server alike."""

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent

from annotation.common.files.limits import MAX_FILE_BYTES, MEGABYTE

TOO_MANY_BYTES = (
    f"An upload takes at most {MAX_FILE_BYTES // MEGABYTE} MB. Divide it into smaller ones."
)


def limit_passed(error: BaseException | None) -> str | None:
    """In place of Django's sentences, which name its settings."""
    if isinstance(error, TooManyFilesSent):
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return f"An upload takes at most {most} files. Divide it into smaller ones."
    if isinstance(error, TooManyFieldsSent):
        return f"A request takes at most {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields."
    if isinstance(error, RequestDataTooBig):
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / MEGABYTE
        return f"Apart from its files, a request takes at most {megabytes:g} MB."
    return None
