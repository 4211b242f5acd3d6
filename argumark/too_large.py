"""Waitress refuses a body that is too large before Django sees it. This words its reply."""

import json

from django.template.loader import render_to_string
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge

from annotation.common.request_limits import TOO_MANY_BYTES


class _Reply(ErrorTask):
    def execute(self) -> None:
        if not isinstance(self.request.error, RequestEntityTooLarge):
            super().execute()
            return
        if self.request.path.startswith("/api/"):
            kind, text = "application/json", json.dumps({"detail": TOO_MANY_BYTES})
        else:
            kind = "text/html; charset=utf-8"
            text = render_to_string("400.html", {"reason": TOO_MANY_BYTES})
        body = text.encode()
        self.status, self.content_length = "413 Request Entity Too Large", len(body)
        self.response_headers.append(("Content-Type", kind))
        self.set_close_on_finish()
        self.write(body)


class Channel(HTTPChannel):
    error_task_class = _Reply
