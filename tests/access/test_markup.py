"""Markup in anything that people write is shown as text, on every page that a link leads to."""

import re
import shutil

from django.apps import apps
from django.conf import settings
from django.db import connection

from annotation.actions.tokens import create_token
from tests.crawling import crawl

MARKUP = """"'><img src=x onerror=alert(1)>"""
WRITTEN_BY_PEOPLE = {
    "annotation.Adjudication": ["reason"],
    "annotation.CorpusImport": ["file_name"],
    "annotation.Guideline": ["body"],
    "annotation.Invitation": ["note"],
    "annotation.Job": ["error", "message"],
    "annotation.Judgment": ["note"],
    "annotation.Member": ["name"],
    "annotation.ModelRun": ["model"],
    "annotation.Project": ["name"],
    "annotation.Proposition": ["external_id", "text", "speaker", "group"],
    "annotation.PropositionType": ["name", "question"],
    "annotation.Release": ["notes"],
    "annotation.Token": ["name"],
    "annotation.User": ["username"],
}
# The content policy would block these, and the page would be broken for it.
INLINE_OR_FOREIGN = re.compile(
    r"""<script(?![^>]*(src=|type="application/json"))|<style|<\w+[^<>]*\s(style|on\w+)=["']"""
    r"""|<(script|link|img|iframe)[^<>]*(src|href)="(https?:)?//"""
)


def add_markup():
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for label, columns in WRITTEN_BY_PEOPLE.items():
            table = quote(apps.get_model(label)._meta.db_table)
            for column in map(quote, columns):
                cursor.execute(f"UPDATE {table} SET {column} = {column} || %s", [MARKUP])


def test_markup_stays_text_under_a_strict_content_policy(sample_site, db, client_of):
    owner, home = sample_site
    shutil.copytree(home, settings.ARGUMARK_HOME, dirs_exist_ok=True)
    owner.user.is_superuser = True
    owner.user.save()
    create_token(owner.user, "Script")
    add_markup()
    client = client_of(owner)

    def fetch(address):
        reply = client.get(address, follow=True)
        assert reply.status_code == 200, address
        if "text/html" not in reply.headers["Content-Type"]:
            return None
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy, address
        assert "unsafe" not in policy, address
        return reply.content.decode()

    pages = dict(crawl(fetch, ["/"], most_of_one_path=3))
    assert sum("&lt;img src=x" in page for page in pages.values()) > 40
    assert [address for address, page in pages.items() if "<img src=x" in page] == []
    found = {address: INLINE_OR_FOREIGN.search(page) for address, page in pages.items()}
    assert {address: match[0] for address, match in found.items() if match} == {}
