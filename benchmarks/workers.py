"""Who stands out in a simulated crowd, and what its Quality page costs against a pair's.

python -m benchmarks.workers [--crowds N]
"""

import argparse
import time
from collections import Counter
from operator import ne
from typing import Any

import numpy as np

from annotation.quality.workers import stats
from benchmarks.scratch_site import scratch_site

PRIORS = [0.55, 0.25, 0.15, 0.05]
WORKERS, EACH_KIND, ANSWERS_PER_ITEM, CHECK_SHARE = 176, 3, 8, 0.2
KINDS = ("fast", "one answer", "random")


def answers_of(rng: np.random.Generator, kind: str, accuracy: float, truth: Any) -> Any:
    if kind == "one answer":
        return np.zeros_like(truth)
    if kind == "random":
        return rng.integers(0, 4, len(truth))
    wrong = (truth + rng.integers(1, 4, len(truth))) % 4
    return np.where(rng.random(len(truth)) < accuracy, truth, wrong)


def crowd(rng: np.random.Generator, quota: int) -> tuple[list[str], dict[int, stats.Record]]:
    """Honest workers are right 60 to 95% of the time, and take 5 to 15 seconds."""
    kinds = [*KINDS * EACH_KIND, *["honest"] * (WORKERS - len(KINDS) * EACH_KIND)]
    checks = round(quota * CHECK_SHARE)
    truth = rng.choice(4, WORKERS * (quota - checks) // ANSWERS_PER_ITEM, p=PRIORS)
    votes, work, records = np.zeros((len(truth), 4), int), [], {}
    for who, kind in enumerate(kinds):
        items, known = rng.choice(len(truth), quota - checks, False), np.arange(checks) % 4
        accuracy, pace = rng.uniform(0.6, 0.95), 1.5 if kind == "fast" else rng.uniform(5, 15)
        given = answers_of(rng, kind, accuracy, truth[items])
        votes[items, given] += 1
        work.append((items, given))
        records[who] = stats.Record(
            seconds={"eval": Counter((pace * rng.lognormal(0, 0.6, len(items))).tolist())},
            checks_right=int((answers_of(rng, kind, accuracy, known) == known).sum()),
            checks_seen=checks,
        )
    for record, (items, given) in zip(records.values(), work, strict=True):
        rest = votes[items] - np.eye(4, dtype=int)[given]
        is_clear = (rest == rest.max(axis=1, keepdims=True)).sum(axis=1) == 1
        pairs = zip(given[is_clear], rest.argmax(axis=1)[is_clear], strict=True)
        record.compare(Counter((str(ours), str(theirs)) for ours, theirs in pairs), ne)
    return kinds, records


def page_seconds(people: int, per_item: int) -> tuple[float, float]:
    """CPU seconds with 25,000 answers: to count them all, and for the page."""
    from django.test import Client

    from annotation.accounts.models import User
    from annotation.corpus.formats.records import LabelRecord, Record
    from annotation.importing.actions.imports import add_records
    from annotation.labelling.actions.items import outdate_counts
    from annotation.projects.actions.projects import create_project
    from annotation.quality.actions import update_counts
    from annotation.questions.answer import Answer

    rng, user = np.random.default_rng(0), User.objects.create_user(f"admin{people}")
    project = create_project(f"{people} workers", user)

    def labels(truth: bool) -> tuple[LabelRecord, ...]:
        return tuple(
            LabelRecord(
                "normative",
                Answer.of("yes" if truth == (rng.random() < 0.8) else "no"),
                f"simulated-{who}",
                8 * rng.lognormal(0, 0.6),
            )
            for who in rng.choice(people, per_item, False)
        )

    items = range(25_000 // per_item)
    add_records(
        project, (Record(str(n), f"Text {n}", labels=labels(n % 3 == 0)) for n in items), ""
    )
    outdate_counts(project)
    client = Client(HTTP_HOST="localhost")
    client.force_login(user)
    started = time.process_time()
    update_counts(project)
    counting, pages = time.process_time() - started, []
    for _ in range(3):
        started = time.process_time()
        assert client.get(f"/p/{project.slug}/quality/").status_code == 200
        pages.append(time.process_time() - started)
    return counting, min(pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowds", type=int, default=40)
    crowds, rng = parser.parse_args().crowds, np.random.default_rng(0)
    for quota in (20, 50, 140):
        people, flagged = Counter[str](), Counter[str]()
        for _ in range(crowds):
            kinds, records = crowd(rng, quota)
            people.update(kinds)
            flagged.update(kinds[who] for who, signs in stats.signs(records).items() if signs)
        print(
            quota, "screens:", ", ".join(f"{it} {flagged[it]} of {n}" for it, n in people.items())
        )
    with scratch_site():
        pair, many = page_seconds(2, 2), page_seconds(WORKERS, ANSWERS_PER_ITEM)
    for name, few, more in zip(("counting", "page"), pair, many, strict=True):
        print(f"{name}: {more:.2f} s for {WORKERS} workers, {more / few:.1f} times that for two")


if __name__ == "__main__":
    main()
