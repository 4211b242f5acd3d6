"""Every error has one shape: a `detail` that names the cause."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, JsonResponse
from rest_framework import exceptions, serializers, status, views
from rest_framework.response import Response

from annotation.errors import Refusal

MOST_FAULTS_NAMED = 10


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
        error = exceptions.ParseError(" ".join([*_faults(error.detail, "")][:MOST_FAULTS_NAMED]))
    elif isinstance(error, SuspiciousOperation):  # Django's limits on fields and files
        error = TooLarge(str(error))
    response = views.exception_handler(error, context)
    if response is not None:
        # A message may quote the request, and a lone surrogate cannot be sent as UTF-8.
        response.data = {"detail": response.data["detail"].encode(errors="replace").decode()}
    return response


def _faults(detail: Any, where: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _faults(inner, where if key == "non_field_errors" else f"{where}.{key}")
    elif isinstance(detail, list):
        for place, inner in enumerate(detail):
            yield from _faults(inner, where if isinstance(inner, str) else f"{where}.{place}")
    else:
        yield f"{where[1:]}: {detail}" if where else str(detail)


def no_such_route(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": "There is no such route. /api/docs/ lists them."}, status=404)
