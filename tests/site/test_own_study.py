"""A study with all four kinds, from upload to release. Its simulated annotators use only keys."""

import csv
import json
import zipfile

from playwright.sync_api import expect

from tests.five_roles import HOME, JOB_PATIENCE_MS, Adjudicator, Admin, Person
from tests.labelling.browsing import all_saved, press, shown_text
from tests.migrated import migrated_site

SIZE = 60
NAMES = {"Urgent": "urgent", "Stance": "stance", "Argument quality": "quality"}
NAMES["Claim and premise"] = "argument"
VERBS = {"pro": "Build", "con": "Close", "neutral": "Map"}


def text_of(n):
    stance = list(VERBS)[n % 3]
    return f"{VERBS[stance]} road {n}{' today' * (n % 2)}{' since it floods' * (n % 5 < 2)}"


def truth(text):
    return {
        "urgent": "today" in text,
        "stance": next(name for name, verb in VERBS.items() if text.startswith(verb)),
        "quality": "5" if "since" in text else "2",
        "argument": "since" in text,
    }


def keys_for(key, label):
    if key == "stance":
        return [str(list(VERBS).index(label) + 1)]
    if key == "quality":
        return [label]
    # The first word is the claim, and the last the premise.
    spans = ["x", "Home", "c", "End", "p", "Enter"] * (key == "argument")
    return ["y", *spans] if label else ["n"]


def opinion(name, text, key):
    """The second annotator finds some maps pro, and rates a little or far lower."""
    label = truth(text)[key]
    if name == "second" and key == "stance" and label == "neutral" and "today" in text:
        return "pro"
    if name == "second" and label == "5":
        return "1" if text.startswith("Map") else "4"
    return label


def answer_card(person, keys):
    card = person.page.locator("#stage").get_attribute("data-key")
    press(person.page, *keys)
    expect(person.page.locator(f'#stage[data-key="{card}"]')).to_be_hidden()


def work_through(person, queue):
    """One question at a time. Returns the keys of those that the queue had."""
    person.open("My queues")
    links = person.page.get_by_role("region", name=queue).locator("li a").all()
    addresses = [link.get_attribute("href") for link in links]
    keys = [address.split("type=")[1] for address in addresses]
    for address, key in zip(addresses, keys, strict=True):
        person.page.goto(address)
        while person.has_work():
            if queue == "review":
                review_page(person, key)
            else:
                label = opinion(person.name, shown_text(person.page), key)
                answer_card(person, keys_for(key, label))
        all_saved(person.page)
    return set(keys)


def review_page(person, key):
    for text in person.page.locator(".row-text").all_text_contents():
        if truth(text)[key]:
            press(person.page, *keys_for(key, True))
        press(person.page, "ArrowDown")
    expect(person.page.locator("#confirm")).to_be_enabled()
    answer_card(person, ["Enter"])


def adjudicate(person):
    decided = []
    person.page.goto(HOME)
    while person.has_work():
        key = NAMES[person.page.locator("#type-name").text_content()]
        answer_card(person, keys_for(key, truth(shown_text(person.page))[key])[:1])
        decided.append(key)
    all_saved(person.page)
    return set(decided)


def set_up(admin, corpus):
    page = admin.page
    page.get_by_label("Project name").fill("Study")
    page.get_by_label("Questions of my own").check()
    admin.click("Create project")
    page.get_by_label("Name", exact=True).fill("Urgent")
    page.get_by_label("Question", exact=True).fill("Does it ask for haste?")
    admin.click("Add the question")
    for scheme in list(NAMES)[1:]:
        page.get_by_role("link", name=scheme, exact=True).click()
        admin.click("Add the question")
        expect(page.get_by_text(f"{scheme} is added")).to_be_visible()
    admin.open("Overview")
    admin.follow("Upload a file")
    page.set_input_files("#files", corpus)
    admin.click("Upload and preview")
    page.click("#confirm")
    page.click("#onwards", timeout=JOB_PATIENCE_MS)
    admin.split()


def release(admin):
    admin.open("Export")
    admin.follow("Releases")
    admin.page.locator("#release").get_by_label("Name").first.fill("v1")
    admin.click("Make the release")
    with admin.page.expect_download(timeout=JOB_PATIENCE_MS) as download:
        admin.follow("Download v1")
    with zipfile.ZipFile(download.value.path()) as archive:
        texts = [name for name in archive.namelist() if not name.endswith(".parquet")]
        files = {name: archive.read(name).decode() for name in texts}
    lines = [line for name in files if name.endswith(".jsonl") for line in files[name].splitlines()]
    card = next(text for name, text in files.items() if name.endswith("README.md"))
    return [json.loads(line) for line in lines], card


def test_a_study_with_every_kind_goes_from_upload_to_release(browser, tmp_path):
    corpus = tmp_path / "roads.csv"
    with corpus.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *((n, text_of(n)) for n in range(SIZE))])
    with migrated_site(tmp_path) as site:
        site.start()
        admin = Admin(browser, site, site.first_admin_link, "admin")
        set_up(admin, corpus)
        annotators = [
            Person(browser, site, admin.invitation("annotator"), name)
            for name in ("first", "second")
        ]
        adjudicator = Adjudicator(browser, site, admin.invitation("adjudicator"), "adjudicator")

        def label(queue):
            return set().union(*(work_through(person, queue) for person in annotators))

        assert label("training") == label("eval") == set(NAMES.values())
        assert adjudicate(adjudicator) == {"stance", "quality"}

        admin.start_training("linear")
        admin.apply_k(recall=70)  # So few positives cannot vouch for 95%.
        assert label("annotate") == set(NAMES.values())
        assert label("review") == {"urgent", "argument"}
        adjudicate(adjudicator)

        rows, card = release(admin)
        agreement = json.loads(site.run("agreement", "study", "--json").stdout)
        assert [error for each in (admin, *annotators, adjudicator) for error in each.errors] == []

    assert agreement["stance"]["alpha"] < agreement["urgent"]["alpha"] == 1
    assert agreement["quality"]["metric"] == "ordinal"
    assert f"{agreement['stance']['alpha']:.2f}" in card
    assert sorted(row["text"] for row in rows) == sorted(map(text_of, range(SIZE)))
    for row in rows:
        text, labels = row["text"], row["labels"]
        for key, label in truth(text).items():
            # The second's answer may stand within the tolerance, or where nobody else gave one.
            may_stand = key == "quality" or row["split"] == "heldout"
            assert labels[key] in {label, opinion("second", text, key) if may_stand else label}
        spans = [(span["type"], span["label"], span["text"]) for span in row["spans"]]
        both = [("argument", "claim", text.split()[0]), ("argument", "premise", "floods")]
        assert spans == both * labels["argument"]
