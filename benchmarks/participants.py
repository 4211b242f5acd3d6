"""Runs scripted participants through a study on the real server, and checks what it stored.

    python -m benchmarks.participants [--places 200] [--at-once 16]

They come through a Prolific link, over HTTP. Some fail the qualification, drop out, send answers
twice or work in two tabs. An hour is then made to pass for the drop-outs, more newcomers arrive
than there are places, and the drop-outs come back with what was on their screens.
With DATABASE_URL, which must name an empty database, it runs on PostgreSQL.
"""

import argparse
import csv
import io
import os
import random
import re
import secrets
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import requests

from benchmarks.scratch_site import scratch_site
from tests.live_site import LiveSite

QUOTA, ANSWERS_PER_ITEM, QUESTIONS = 10, 5, 2
RESEND_SHARE = 0.2
# Of each twenty people.
HABITS = ["fails", *["drops out"] * 2, *["two tabs"] * 3, *["steady"] * 14]


class Script:
    """One participant. `saved` is what the server acknowledged: a value by assignment id."""

    def __init__(self, address, number, habit):
        self.address, self.habit, self.id = address, habit, f"{number:024x}"
        self.random, self.browser = random.Random(number), new_browser()
        self.saved, self.unsent, self.seconds, self.resent = {}, [], [], 0
        self.has_started, self.code = False, ""

    def run(self):
        address = f"{self.address}?PROLIFIC_PID={self.id}&STUDY_ID=study&SESSION_ID=s{self.id}"
        seen = re.search(r'name="seen" value="([^"]+)"', self.browser.get(address).text)
        self.has_started = bool(seen) and self.post(address, platform_id=self.id, seen=seen[1])
        if not self.has_started:
            return
        self.post(f"{self.address}read/")
        for number in range(1, QUESTIONS + 1):
            question = f"{self.address}question/{number}/"
            is_yes = bool(re.search(r"Known text \d+: yes", self.browser.get(question).text))
            self.post(question, value="yes" if is_yes != (self.habit == "fails") else "no")
        if self.habit == "two tabs":
            with ThreadPoolExecutor(2) as tabs:
                list(tabs.map(self.label, [self.browser, new_browser(self.browser.cookies)]))
        elif self.habit != "fails":
            self.label(self.browser)
        self.read_code()

    def post(self, address, **form):
        form |= {"csrfmiddlewaretoken": self.browser.cookies["csrftoken"]}
        form |= {"form_id": secrets.token_hex()}
        reply = self.browser.post(address, form, allow_redirects=False)
        reply.raise_for_status()
        return reply.is_redirect

    def label(self, tab):
        reply = self.sync(tab, [])
        while not reply["is_over"]:
            entries = [self.answer(card) for card in reply["cards"][: self.random.randint(1, 3)]]
            if self.habit == "drops out" and self.saved:
                self.unsent = entries
                return
            if self.random.random() < RESEND_SHARE:  # as if the reply had been lost
                self.sync(tab, entries)
                self.resent += 1
            reply = self.sync(tab, entries)

    def answer(self, card):
        value = self.random.choice(["yes", "no"])
        answers = [
            {"assignment": each["assignment"], "value": value, "replaces": "", "seconds": 5}
            for each in card["items"]
        ]
        return {"kind": "answer", "token": secrets.token_hex(), "answers": answers}

    def sync(self, tab, entries):
        body = {"entries": entries, "next": {"queue": "training", "types": ["normative"]}}
        headers = {"X-CSRFToken": tab.cookies["csrftoken"]}
        reply = tab.post(f"{self.address}sync/", json=body, headers=headers)
        reply.raise_for_status()
        self.seconds.append(reply.elapsed.total_seconds())
        refused = {each["token"] for each in reply.json()["refused"]}
        for entry in entries:
            if entry["token"] not in refused:
                self.saved |= {each["assignment"]: each["value"] for each in entry["answers"]}
        return reply.json()

    def come_back(self):
        self.sync(self.browser, self.unsent)
        self.read_code()

    def read_code(self):
        shown = re.search(r'id="code"[^>]*>(\w+)<', self.browser.get(self.address).text)
        self.code = shown[1] if shown else ""


def new_browser(cookies=()):
    browser = requests.Session()
    browser.trust_env = False  # no proxy stands between it and the loopback address
    browser.cookies.update(cookies)
    return browser


def make_study(places):
    from annotation.projects.actions.projects import create_project
    from tests.participants.taking_part import add_known, make_link
    from tests.steps import add_texts

    project = create_project("Crowd")
    project.types.exclude(key="normative").update(is_retired=True)
    project.check_share = 0.1
    project.save()
    add_texts(project, places * QUOTA)
    add_known(project, ["yes", "no"] * 10)
    terms = {"quota": QUOTA, "answers_per_item": ANSWERS_PER_ITEM, "questions": QUESTIONS}
    return make_link(project, platform="prolific", places=places, starts_per_minute=5000, **terms)


def let_an_hour_pass(link):
    from django.db.models import F

    from annotation.labelling.models import Assignment

    hour = timedelta(hours=1)
    link.participants.update(seen_at=F("seen_at") - hour)
    Assignment.objects.filter(status="held").update(lease_until=F("lease_until") - hour)


def overfilled_items():
    from django.db.models import F

    from annotation.labelling.models import Item

    return Item.objects.filter(wanted__gt=0, answered__gt=F("wanted")).count()


def faults(link, scripts):
    """The scripts' own records against the database and the list for payment."""
    from annotation.labelling.models import Assignment, Item, Judgment
    from annotation.participants.queries.roster import payment_reply

    given = Judgment.stored.exclude(member=None)
    rows = list(given.values_list("member__participant__platform_id", "item", "value"))
    items = dict(Assignment.objects.values_list("id", "item"))
    saved = {(it.id, items[pk], value) for it in scripts for pk, value in it.saved.items()}
    texts = Counter(person for person, _, _ in rows)
    listed = payment_reply(link).content.decode("utf-8-sig")
    paid = {row["platform_id"]: row for row in csv.DictReader(io.StringIO(listed))}
    codes = {it.id: (it.code, str(len(it.saved))) for it in scripts if it.has_started}
    finished = [it for it in scripts if it.code == link.completion_code]
    counted = Counter(Judgment.objects.values_list("item", flat=True))
    held = Assignment.objects.filter(status="held", is_check=False)
    leases = Counter(held.values_list("item", flat=True))
    return {
        "answers lost": len(saved - set(rows)),
        "answers stored that nobody was told of": len(set(rows) - saved),
        "answers doubled": len(rows) - len({row[:2] for row in rows}),
        "people over quota": sum(count > QUOTA for count in texts.values()),
        "finishers beyond or short of the places": abs(len(finished) - link.places),
        "rows wrong in the list for payment": sum(
            codes.get(key) != (paid[key]["code"], paid[key]["texts"]) if key in paid else 1
            for key in codes.keys() | paid.keys()
        ),
        "items with wrong counts": sum(
            (it.answered, it.held) != (counted[it.pk], leases[it.pk]) for it in Item.objects.all()
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--places", type=int, default=200)
    parser.add_argument("--at-once", type=int, default=16)
    options = parser.parse_args()
    database = {name: os.environ[name] for name in ["DATABASE_URL"] if name in os.environ}
    with (
        tempfile.TemporaryDirectory() as folder,
        LiveSite(folder, **database) as site,
        scratch_site(str(site.home), sqlite_only=False),
        ThreadPoolExecutor(options.at_once) as crowd,
    ):
        link = make_study(options.places)
        site.start("web")
        address, began = f"{site.url}/s/{link.token}/", time.monotonic()
        first = [Script(address, n, HABITS[n % len(HABITS)]) for n in range(options.places)]
        list(crowd.map(Script.run, first))
        let_an_hour_pass(link)
        free = sum(each.habit in ("fails", "drops out") for each in first)
        late = [Script(address, options.places + n, "steady") for n in range(free + 10)]
        list(crowd.map(Script.run, late))
        overfilled = overfilled_items()
        list(crowd.map(Script.come_back, [each for each in first if each.unsent]))
        seconds, scripts = time.monotonic() - began, first + late
        found = faults(link, scripts) | {"items handed out too often": overfilled}
        print("by status:", dict(Counter(link.participants.values_list("status", flat=True))))
        print("turned away:", sum(not each.has_started for each in scripts))
        print("items with an extra answer from a drop-out who came back:", overfilled_items())
    saves = [each for script in scripts for each in script.seconds]
    print(f"answers: {sum(len(each.saved) for each in scripts)}, in {seconds:.0f} s")
    print(f"requests to save: {len(saves)}, of which sent again: {sum(s.resent for s in scripts)}")
    slow = statistics.quantiles(saves, n=20)[-1]
    print(f"each took: median {statistics.median(saves):.2f} s, p95 {slow:.2f} s")
    for name, count in found.items():
        print(f"{name}: {count}")
    sys.exit(any(found.values()))


if __name__ == "__main__":
    main()
