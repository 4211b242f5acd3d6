"""A whole study on a live site, with each role in a browser of its own.

The annotators are simulated. They start each queue at the keyboard, and send the rest of it
through the requests that their page makes.
"""

import json
import re
import secrets

from playwright.sync_api import expect

from annotation.questions.defaults import DEFAULT_TYPES
from tests.labelling.browsing import all_saved, press, shown_text
from tests.live_site import PASSWORD

KEYS = [each.key for each in DEFAULT_TYPES]
KEY_BY_NAME = {each.name: each.key for each in DEFAULT_TYPES}
HOME = "/p/study/"
JOB_PATIENCE_MS = 15 * 60 * 1000


class Person:
    """Signs up through a link, and keeps their own page."""

    def __init__(self, browser, site, link, name):
        self.name, self.errors = name, []
        self.page = browser.new_context(base_url=site.url).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.goto(link)
        self.page.fill("#id_username", name)
        self.page.fill("#id_password", PASSWORD)
        self.page.fill("#id_password_again", PASSWORD)
        self.click("Create account")

    def click(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def open(self, menu_entry):
        self.page.goto(HOME)
        menu = self.page.get_by_role("navigation", name="Project")
        menu.get_by_text(re.compile(rf"^\s*{menu_entry}\b")).click()

    def has_work(self):
        self.page.locator("#stage:visible, #empty:visible").wait_for()
        return self.page.locator("#stage").is_visible()

    def finish_card(self, *keys):
        """Press the keys that end the card on screen, and wait for it to go."""
        card = self.page.locator("#stage").get_attribute("data-key")
        press(self.page, *keys)
        self.mark_spans()
        expect(self.page.locator(f'#stage[data-key="{card}"]')).to_be_hidden()

    def mark_spans(self):
        if self.page.locator("#span-editor").is_visible():
            press(self.page, "x", "Home", "s", "Home", "ArrowRight", "Shift+End", "c", "h")


class Admin(Person):
    def create_project(self, corpus):
        self.page.get_by_label("Project name").fill("Study")
        self.click("Create project")
        self.follow("Upload a file")
        self.page.set_input_files("#files", corpus)
        self.click("Upload and preview")
        self.page.check("#id_without_labels")
        self.page.click("#confirm")
        self.page.click("#onwards", timeout=JOB_PATIENCE_MS)

    def split(self):
        self.follow("Split the corpus")
        self.click("Split and open the queues")
        self.page.get_by_text("The corpus is split").wait_for()

    def invitation(self, role):
        self.open("People")
        for box in self.page.locator("#invite input[name=roles]").all():
            box.set_checked(box.get_attribute("value") == role)
        self.click("Create invitation link")
        return self.page.text_content("#link")

    def start_training(self, model=None):
        self.open("Overview")
        self.follow("Go to the machine")
        if model:
            self.page.get_by_text("More options").click()
            self.page.get_by_label("Or another model").fill(str(model))
        self.page.get_by_role("button", name="Train", exact=True).click()
        expect(self.page.locator(".job progress")).to_be_in_viewport(timeout=60_000)

    def apply_k(self, recall=None):
        self.page.get_by_role("link", name="Choose k").click(timeout=JOB_PATIENCE_MS)
        if recall:
            self.page.locator("#targets input[type=number]").first.fill(str(recall))
            self.click("Propose k for this target")
        self.click("Apply k and hand out the work")
        self.page.get_by_text("The k in force").wait_for(timeout=JOB_PATIENCE_MS)
        expect(self.page.locator(".job progress")).to_have_count(0, timeout=JOB_PATIENCE_MS)


class Annotator(Person):
    def work(self, queue, opinion, at_the_keyboard):
        """`opinion(name, text, type key)` gives the fields of an answer."""
        self.says = lambda text, key: opinion(self.name, text, key)
        self.open("My queues")
        self.page.get_by_role("region", name=queue).get_by_role(
            "link", name="all questions"
        ).click()
        for _ in range(at_the_keyboard):
            if self.has_work():
                self._type_page() if queue == "review" else self._type_card()
        all_saved(self.page)
        self.open("My queues")
        entries = []
        while entries := self._entries(self._sync(queue, entries)):
            pass

    def _type_card(self):
        text = shown_text(self.page)
        asked = self.page.locator("#questions").inner_text()
        for number, each in enumerate(DEFAULT_TYPES, 1):
            if each.name in asked:
                self._flag(text, each.key, number)
        self.finish_card("Enter")

    def _type_page(self):
        for row in self.page.locator("#rows li").all():
            text = row.locator(".row-text").text_content()
            for number, key in enumerate(KEYS, 1):
                if row.locator(f'[data-press="{number}"]').count():
                    self._flag(text, key, number)
            press(self.page, "ArrowDown")
        expect(self.page.locator("#confirm")).to_be_enabled()
        self.finish_card("Enter")

    def _flag(self, text, key, number):
        if self.says(text, key)["value"] == "yes":
            press(self.page, str(number))
            self.mark_spans()

    def _sync(self, queue, entries):
        cookies = {each["name"]: each["value"] for each in self.page.context.cookies()}
        reply = self.page.request.post(
            f"{HOME}work/sync/",
            data={"entries": entries, "next": {"queue": queue, "types": KEYS}},
            headers={"X-CSRFToken": cookies["csrftoken"]},
        )
        assert reply.ok and reply.json()["refused"] == [], reply.text()
        return reply.json()

    def _entries(self, reply):
        entries = [self._answer(card) for card in reply.get("cards", [])]
        entries += [self._confirmation(page) for page in reply.get("pages", [])]
        return [{"token": secrets.token_hex(8), **entry} for entry in entries]

    def _answer(self, card):
        answers = [
            {
                "assignment": item["assignment"],
                "seconds": 5,
                **self.says(card["text"], item["type"]),
            }
            for item in card["items"]
        ]
        return {"kind": "answer", "answers": answers}

    def _confirmation(self, page):
        answers = [
            {"row": position, "type": key, **self.says(row["text"], key)}
            for position, row in enumerate(page["rows"])
            for key in row["types"]
        ]
        exceptions = [answer for answer in answers if answer["value"] != "no"]
        return {"kind": "confirm", "page": page["id"], "seconds": 90, "exceptions": exceptions}


class Adjudicator(Person):
    def clear_the_queue(self, truth):
        """`truth(text, type key)` says whether the answer is yes. Returns how many were decided."""
        self.page.goto(HOME)
        decided = 0
        while self.has_work():
            key = KEY_BY_NAME[self.page.locator("#type-name").text_content()]
            self.finish_card("y" if truth(shown_text(self.page), key) else "n")
            decided += 1
        all_saved(self.page)
        return decided


class Researcher(Person):
    def export(self):
        self.open("Export")
        with self.page.expect_download() as download:
            self.page.click("button[name=format][value=jsonl]")
        with download.value.path().open(encoding="utf-8") as file:
            return [json.loads(line) for line in file]


class Team:
    """Everyone, signed up for a project whose corpus is uploaded and split."""

    def __init__(self, browser, site, corpus):
        self.admin = Admin(browser, site, site.first_admin_link, "admin")
        self.admin.create_project(corpus)
        self.admin.split()

        def invited(kind, name):
            return kind(browser, site, self.admin.invitation(kind.__name__.lower()), name)

        self.annotators = [invited(Annotator, "first"), invited(Annotator, "second")]
        self.adjudicator = invited(Adjudicator, "adjudicator")
        self.researcher = invited(Researcher, "researcher")
        self.everyone = [self.admin, *self.annotators, self.adjudicator, self.researcher]

    def label(self, queues, opinion, at_the_keyboard):
        for queue in queues:
            for annotator in self.annotators:
                annotator.work(queue, opinion, at_the_keyboard)

    def close(self):
        for person in self.everyone:
            person.page.context.close()
        assert [error for person in self.everyone for error in person.errors] == []
