"""A whole study of a labelled corpus on a live site, with simulated annotators. Prints Markdown.

    python -m benchmarks.whole_study propositions.csv

The corpus is uploaded without its labels. Two simulated annotators give them back with slips, and
a simulated adjudicator who never errs decides in Chromium. Needs Linux and Chromium.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.site.measuring import Cost, Waits, hardware, measured, note, table
from tests.five_roles import HOME, KEYS, Team
from tests.live_site import LiveSite

MISS_RATE = 0.2
FALSE_YES_RATE = 0.01
Row = dict[str, Any]


class Answers:
    """The file's own labels, and each annotator's slips from them."""

    def __init__(self, site: LiveSite, corpus: Path) -> None:
        site.run("import", "reference", corpus)
        rows = map(json.loads, site.run("export", "reference").stdout.splitlines())
        self.by_text = {row["text"]: row for row in rows}

    def truth(self, text: str, key: str) -> bool:
        return bool(self.by_text[text]["labels"][key])

    def opinion(self, name: str, text: str, key: str) -> Row:
        chance = random.Random(f"{name} {key} {text}").random()
        says_yes = chance > MISS_RATE if self.truth(text, key) else chance < FALSE_YES_RATE
        if not says_yes or key != "reported_speech":
            return {"value": "yes" if says_yes else "no"}
        row = self.by_text[text]
        marked = row["spans"] or [{"label": "content", "start": 0, "end": len(text)}]
        spans = [{field: span[field] for field in ("label", "start", "end")} for span in marked]
        return {"value": "yes", "spans": spans, "credibility": row["credibility"] or "unsure"}


def train(team: Team, site: LiveSite, model: str | None) -> tuple[Cost, Waits]:
    """The cost of training and scoring, and how long a page takes meanwhile."""
    waits, page = Waits(), team.admin.page
    with measured([site.processes[0].pid]) as cost:
        team.admin.start_training(model)
        while page.locator(".job progress").count():
            started = time.perf_counter()
            assert team.annotators[0].page.request.get(f"{HOME}work/").ok
            waits.milliseconds.append(1000 * (time.perf_counter() - started))
            page.wait_for_timeout(1000)
    return cost, waits


def type_figures(rows: list[Row], key: str, answers: Answers, alpha: float) -> list[str]:
    heldout = [row for row in rows if row["split"] == "heldout"]
    reviewed = [row["provenance"][key]["queue"] == "review" for row in heldout]
    positives = [answers.truth(row["text"], key) for row in heldout]
    hidden = sum(a and b for a, b in zip(reviewed, positives, strict=True))
    pairs = [(row["labels"][key], answers.truth(row["text"], key)) for row in rows]
    hits, misses = pairs.count((True, True)), pairs.count((False, True))
    return [
        key,
        f"{alpha:.2f}",
        f"{sum(reviewed) / len(heldout):.0%}",
        f"{sum(positives) - hidden} of {sum(positives)}",
        f"{hits / (hits + misses):.1%}",
        f"{2 * hits / (2 * hits + misses + pairs.count((True, False))):.1%}",
    ]


def run_study(team: Team, site: LiveSite, answers: Answers, model: str | None) -> None:
    note("Stage 1")
    team.label(["training", "eval"], answers.opinion, at_the_keyboard=25)
    decided_first = team.adjudicator.clear_the_queue(answers.truth)
    note("Stage 2")
    cost, waits = train(team, site, model)
    team.admin.apply_k()
    note("Stage 3")
    team.label(["annotate"], answers.opinion, at_the_keyboard=50)
    team.label(["review"], answers.opinion, at_the_keyboard=5)
    decided_later = team.adjudicator.clear_the_queue(answers.truth)
    rows = team.researcher.export()
    agreement = json.loads(site.run("agreement", "study", "--json").stdout)
    final = sum(label is not None for row in rows for label in row["labels"].values())
    header = ["type", "blind alpha", "heldout reviewed", "its positives annotated", "recall", "F1"]
    print(f"On {hardware()}: {len(rows):,} propositions, and {final:,} final labels.")
    print(f"Adjudicated: {decided_first} items in stage 1, and {decided_later} after it.")
    print(f"Training and scoring: {cost.seconds:.0f} s, {cost.peak_mb:,.0f} MB at the peak.")
    print(f"A page meanwhile: median {waits.median:.0f} ms, p95 {waits.p95:.0f} ms.\n")
    print(table(header, [type_figures(rows, k, answers, agreement[k]["alpha"]) for k in KEYS]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=lambda name: Path(name).resolve())
    parser.add_argument("--model", help="instead of the default")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, LiveSite(folder) as site, sync_playwright() as p:
        answers = Answers(site, options.corpus)
        site.start()
        browser = p.chromium.launch(executable_path=shutil.which("chromium"))
        team = Team(browser, site, options.corpus)
        run_study(team, site, answers, options.model)
        team.close()


if __name__ == "__main__":
    main()
