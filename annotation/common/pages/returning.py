"""Sending a person back to the page whose button they pressed, with the reason if refused."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from annotation.common.errors import Refusal
from annotation.common.request_limits import limit_passed


def previous_page(request: HttpRequest) -> str | None:
    address = request.headers.get("Referer", "")
    return address if url_has_allowed_host_and_scheme(address, {request.get_host()}) else None


def back(request: HttpRequest, fallback_route: str, *arguments: object) -> HttpResponse:
    address = previous_page(request)
    return redirect(address) if address else redirect(fallback_route, *arguments)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Drawn without the request, which may not have got as far as its session."""
    reason = limit_passed(exception)
    if reason and request.content_type == "application/json":
        return JsonResponse({"error": reason}, status=413)
    page = render_to_string("400.html", {"reason": reason})
    return HttpResponse(page, status=413 if reason else 400)


class RefusalMiddleware(MiddlewareMixin):
    """A refused button returns to its page with the reason. A script gets the reason as JSON."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        if request.content_type == "application/json":
            return JsonResponse({"error": str(error)}, status=400)
        if request.method == "POST" and (came_from := previous_page(request)):
            messages.error(request, str(error))
            return redirect(came_from)
        return render(request, "400.html", {"reason": str(error)}, status=400)
