"""Putting markup in everything that people write."""

import re

from django.apps import apps
from django.db import connection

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
    "skill.Board": ["title"],
    "skill.Debate": ["external_id", "event", "topic"],
    "skill.DebateImport": ["file_name"],
    "skill.Debater": ["name"],
    "skill.Tournament": ["name"],
    "skill.Rating": ["name"],
    "skill.TeamRating": ["name"],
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
