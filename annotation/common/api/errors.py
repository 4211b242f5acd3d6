"""Every error has one shape: a `detail` that names the cause."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, JsonResponse
from rest_framework import exceptions, serializers, status, views
from rest_framework.response import Response

from annotation.common.errors import Refusal
from annotation.common.request_limits import limit_passed

MOST_FAULTS_NAMED = 10
# Values that the schema allows and that cannot be used. They are refused, and not malformed.
UNUSABLE = {"null_characters_not_allowed", "surrogate_characters_not_allowed", "blank", "empty"}


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField()


class Refused(exceptions.APIException):
    status_code = status.HTTP_422_UNPROCESSABLE_ENTITY


class TooLarge(exceptions.APIException):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE


def reply_to_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        error = Refused(str(error))
    elif isinstance(error, exceptions.ValidationError):
        faults = list(islice(_faults(error.detail, ""), MOST_FAULTS_NAMED))
        kind = (
            Refused if all(each.code in UNUSABLE for _, each in faults) else exceptions.ParseError
        )
        error = kind(" ".join(f"{where}: {each}" if where else each for where, each in faults))
    elif isinstance(error, SuspiciousOperation):  # Django's limits on fields and files
        error = TooLarge(limit_passed(error) or str(error))
    response = views.exception_handler(error, context)
    if response is not None:
        # A message may quote the request, and a lone surrogate cannot be sent as UTF-8.
        response.data = {"detail": response.data["detail"].encode(errors="replace").decode()}
    return response


def _faults(detail: Any, where: str) -> Iterator[tuple[str, Any]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _faults(inner, where if key == "non_field_errors" else f"{where}.{key}")
    elif isinstance(detail, list):
        for position, inner in enumerate(detail):
            yield from _faults(inner, where if isinstance(inner, str) else f"{where}.{position}")
    else:
        yield where[1:], detail


def no_such_route(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": "There is no such route. /api/docs/ lists them."}, status=404)
