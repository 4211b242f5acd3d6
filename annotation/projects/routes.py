"""Declaring a route once, so that its roles, checks and schema cannot drift apart.

    routes = Routes("Rounds")

    @routes.post("rounds/", ADMINS, body=NewRoundSerializer, reply=RoundSerializer, status=201)
    def create_round(member: Member, body: dict[str, Any]) -> Round:
        '''Open a round.'''

The address is under `projects/<slug>/`, and the function is given the caller's membership. With
`ANY_ACCOUNT` for roles it is under the API's root, and the function is given the user.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partialmethod
from typing import Any

from django.http import HttpResponseBase, QueryDict
from django.urls import URLPattern, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import pagination, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.accounts.access import check_site_admin, signed_in_user
from annotation.common.api.bodies import LimitedJSONParser, check_form, check_shape
from annotation.common.api.errors import ErrorSerializer, TooLarge
from annotation.common.api.fields import serializer_for
from annotation.common.files.limits import MAX_FILE_BYTES
from annotation.common.request_limits import TOO_MANY_BYTES
from annotation.projects import access
from annotation.projects.models import Role

ANY_ACCOUNT: tuple[Role, ...] = ()
ADMINS = (Role.ADMIN,)
JSON = "application/json"

Handler = Callable[..., Any]


class Pages(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class PageQuerySerializer(serializers.Serializer):
    page = serializers.IntegerField(min_value=1, default=1)
    page_size = serializers.IntegerField(
        min_value=1, max_value=Pages.max_page_size, default=Pages.page_size
    )


@dataclass(frozen=True)
class Operation:
    handler: Handler
    roles: tuple[Role, ...]
    # The handler is given these two, validated, under the same names.
    body: type | None = None
    query: type | None = None
    # With no reply, the answer is 204. A paged handler returns a list or an ordered queryset.
    reply: type | None = None
    paged: bool = False
    status: int = 200
    # The body is a form with files, not JSON.
    upload: bool = False
    # The handler returns an HttpResponse of one of these media types.
    download: Sequence[str] = ()
    # Narrows `ANY_ACCOUNT`.
    for_site_admins: bool = False

    def answer(self, request: Request, arguments: dict[str, Any]) -> HttpResponseBase:
        caller: Any = signed_in_user(request)
        if self.for_site_admins:
            check_site_admin(caller)
        if self.roles:
            caller = access.membership(caller, arguments.pop("slug"), *self.roles)
        query = self._query(request)
        if self.query:
            arguments["query"] = query
        if self.body:
            arguments["body"] = self._body(request)
        if "request" in inspect.signature(self.handler).parameters:
            arguments["request"] = request
        result = self.handler(caller, **arguments)
        if self.download:
            return result
        if self.reply is None:
            return Response(status=204)
        reply = serializer_for(self.reply, many=self.paged, context={"caller": caller})
        if not self.paged:
            return Response(reply.to_representation(result), self.status)
        pages = Pages()
        rows: Any = pages.paginate_queryset(result, request)
        return pages.get_paginated_response(reply.to_representation(rows))

    def _query(self, request: Request) -> Any:
        query = serializer_for(self.query, data=request.query_params)
        paging = PageQuerySerializer(data=request.query_params)
        check_form(query, request.query_params, *(paging.fields if self.paged else ()))
        paging.is_valid(raise_exception=True)
        query.is_valid(raise_exception=True)
        return query.validated_data

    def _body(self, request: Request) -> Any:
        if self.upload and int(request.META.get("CONTENT_LENGTH") or 0) > MAX_FILE_BYTES:
            raise TooLarge(TOO_MANY_BYTES)
        request.parsers = [parsers.MultiPartParser() if self.upload else LimitedJSONParser()]
        nothing: Any = QueryDict() if self.upload else {}
        body = serializer_for(self.body, data=nothing if request.stream is None else request.data)
        if self.upload:
            check_form(body, body.initial_data)
        else:
            check_shape(body, body.initial_data)
        body.is_valid(raise_exception=True)
        return body.validated_data

    def method(self, tag: str) -> Handler:
        """A view's method, with the schema of this operation."""

        def method(view: APIView, request: Request, **arguments: Any) -> HttpResponseBase:
            return self.answer(request, arguments)

        summary, _, more = (inspect.getdoc(self.handler) or "").partition("\n\n")
        accounts = "site admins" if self.for_site_admins else "any account"
        audience = ", ".join(self.roles) or accounts
        media_type = "multipart/form-data" if self.upload else JSON
        return extend_schema(
            operation_id=self.handler.__name__,
            summary=summary.rstrip("."),
            description=f"{more}\n\nFor: {audience}.".strip(),
            tags=[tag],
            parameters=[serializer_for(self.query)] if self.query else None,
            request={media_type: serializer_for(self.body)} if self.body else None,
            responses={**self._successes(), "4XX": ErrorSerializer},
        )(method)

    def _successes(self) -> dict[Any, Any]:
        if self.download:
            return {
                (200, each): OpenApiTypes.ANY if each == JSON else bytes for each in self.download
            }
        if self.reply is None:
            return {204: None}
        return {self.status: serializer_for(self.reply, many=self.paged)}


class Route(APIView):
    # By HTTP method.
    operations: dict[str, Operation]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client that accepts only CSV must still get its download, or the reason why not."""
        return super().perform_content_negotiation(request, force=True)

    @property
    def pagination_class(self) -> type[Pages] | None:
        """Read by the schema generator."""
        return Pages if any(each.paged for each in self.operations.values()) else None


class Routes:
    """A group of routes, which is one section of the documentation."""

    def __init__(self, tag: str) -> None:
        self.tag = tag
        self._operations: dict[str, dict[str, Operation]] = defaultdict(dict)

    def _declare(
        self, verb: str, address: str, roles: tuple[Role, ...], **options: Any
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            whole = f"projects/<slug:slug>/{address}" if roles else address
            self._operations[whole][verb] = Operation(handler, roles, **options)
            return handler

        return register

    get = partialmethod(_declare, "get")
    post = partialmethod(_declare, "post")
    patch = partialmethod(_declare, "patch")
    delete = partialmethod(_declare, "delete")

    @property
    def urls(self) -> list[URLPattern]:
        return [self._url(address, each) for address, each in self._operations.items()]

    def _url(self, address: str, operations: dict[str, Operation]) -> URLPattern:
        methods = {verb: operation.method(self.tag) for verb, operation in operations.items()}
        view: Any = type("Route", (Route,), {**methods, "operations": operations})
        return path(address, view.as_view())
