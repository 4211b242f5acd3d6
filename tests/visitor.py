"""One person at a live site, over HTTP, with cookies as a browser keeps them."""

import httpx2

from tests.live_site import PASSWORD, PATIENCE_SECONDS


class Visitor(httpx2.Client):
    def __init__(self, url, **options):
        defaults = {"timeout": PATIENCE_SECONDS, "trust_env": False, "verify": False}
        super().__init__(base_url=url, follow_redirects=True, **defaults | options)
        self.event_hooks["request"].append(self._add_csrf_token)

    def _add_csrf_token(self, request):
        request.headers["X-CSRFToken"] = self.cookies.get("csrftoken", "")

    def page(self, address, **parameters):
        return self.get(address, params=parameters or None).raise_for_status().text

    def html_at(self, address):
        """None for a download, which is not read."""
        with self.stream("GET", address) as reply:
            is_page = "text/html" in reply.raise_for_status().headers["Content-Type"]
            return reply.read().decode() if is_page else None

    def submit(self, address, **fields):
        """Open a page and send its form. Returns the page that follows."""
        self.page(address)
        return self.post(address, data=fields).raise_for_status().text

    def sign_in(self, username):
        self.submit("/sign-in/", username=username, password=PASSWORD)
        assert "sessionid" in self.cookies
        return self

    def sign_up(self, link, username):
        """Through a first-admin link or an invitation."""
        self.submit(link, username=username, password=PASSWORD, password_again=PASSWORD)
        assert "sessionid" in self.cookies
        return self
