"""A study link, and a participant who goes through it with a test client."""

import re
from itertools import count

from django.test import Client

from annotation.labelling.actions.items import ensure_items, settle
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.models import Item, Judgment
from annotation.participants.actions.links import create_link
from annotation.participants.models import Participant
from tests.steps import add_texts

TOKENS = count()


def make_link(project, **given):
    usual = {"name": "Claims", "platform": "other", "consent": "We store **your answers**."}
    return create_link(project, **usual | {"places": 3, "quota": 4} | given)


def add_known(project, values):
    """A text for each of these answers to the first question in use, as from a file."""
    question = project.types.filter(is_retired=False).first()
    texts = add_texts(project, [f"Known text {n}: {value}" for n, value in enumerate(values)])
    ensure_items(project, project.propositions.filter(pk__in=[each.pk for each in texts]))
    for text, value in zip(texts, values, strict=True):
        item = text.items.get(type=question)
        Judgment.objects.create(item=item, value=value, queue="imported", guideline_version=1)
        KnownAnswer.objects.create(item=item, type=question, explanation=f"Because of {value}.")
    settle(Item.objects.filter(proposition__in=texts))


def answer_to(card, value="no"):
    answers = [{"assignment": it["assignment"], "value": value} for it in card["items"]]
    return {"kind": "answer", "token": f"token-{next(TOKENS)}", "answers": answers}


class Person:
    def __init__(self, link, platform_id, client=None):
        self.link, self.platform_id, self.client = link, platform_id, client or Client()
        self.home = f"/s/{link.token}/"

    @property
    def row(self):
        return Participant.stored.get(link=self.link, platform_id=self.platform_id)

    def page(self, path=""):
        return self.client.get(self.home + path, follow=True).text

    def agree(self):
        seen = re.search(r'name="seen" value="([^"]+)"', self.page())
        form = {"platform_id": self.platform_id, "seen": seen[1] if seen else ""}
        return self.client.post(self.home, form, follow=True).text

    def begin(self):
        self.agree()
        self.client.post(f"{self.home}read/")
        return self

    def reply(self, number, is_right):
        right = self.row.qualification[number - 1]["option"]
        value = right if is_right else {"yes": "no", "no": "yes"}[right]
        address = f"{self.home}question/{number}/"
        return self.client.post(address, {"value": value}, follow=True).text

    def sync(self, *entries, types=None):
        keys = [each.key for each in self.link.project.types.filter(is_retired=False)]
        wanted = {"queue": "training", "types": keys if types is None else types}
        body = {"entries": entries, "next": wanted}
        reply = self.client.post(f"{self.home}sync/", body, content_type="application/json")
        return reply.json() if reply.status_code == 200 else reply.status_code

    def finish(self):
        reply = self.sync()
        while not reply["is_over"]:
            reply = self.sync(*map(answer_to, reply["cards"]))
        return self.page()
