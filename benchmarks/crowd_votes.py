"""Votes on a crowd whose truth is known: how often they are right, and what asking less costs.

    python -m benchmarks.crowd_votes FOLDER

The folder has answers.csv (id, text, annotator, answer) and truth.csv (id, answer). Each replay
shuffles every item's answers and reveals them one by one, for as long as the product's rule asks.
The model is fitted on the revealed answers alone.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev

from annotation.labelling.votes import stats
from annotation.labelling.votes.rule import (
    DAWID_SKENE,
    MAJORITY,
    Verdict,
    Voting,
    Workers,
    is_in_doubt,
    verdict_on,
)
from annotation.questions.kinds.choice import Choice
from annotation.questions.options import Option
from annotation.questions.spec import Spec

Cast = dict[str, list[tuple[int | None, str]]]
CONFIDENCES = {MAJORITY: (0, 0.6, 0.7, 0.8, 0.9), DAWID_SKENE: (0, 0.9, 0.99, 0.999, 0.99999)}


def read(folder: Path) -> tuple[Cast, dict[str, str]]:
    """By the item's text, which draws a tie."""
    with (folder / "truth.csv").open() as file:
        by_id = {row["id"]: row["answer"] for row in csv.DictReader(file)}
    cast: Cast = defaultdict(list)
    truth, people = {}, dict[str, int]()
    with (folder / "answers.csv").open() as file:
        for row in csv.DictReader(file):
            person = people.setdefault(row["annotator"], len(people))
            cast[row["text"]].append((person, row["answer"]))
            truth[row["text"]] = by_id[row["id"]]
    return cast, truth


def verdicts(spec: Spec, cast: Cast, method: str) -> dict[str, Verdict]:
    options = list(spec.ranks)
    rows = ((item, who, spec.ranks[value]) for item in cast for who, value in cast[item])
    votes = stats.Votes.of(rows, len(options))
    places = {who: place for place, who in enumerate(votes.workers)}
    voting = Voting(method, 0, 0, lambda: Workers(stats.dawid_skene(votes).model, options, places))
    found = {item: verdict_on(spec, voting, cast[item], item.__str__) for item in cast}
    return {item: verdict for item, verdict in found.items() if verdict}


def revealed(spec: Spec, cast: Cast, least: int, most: int, seed: int) -> Cast:
    chance, seen = random.Random(seed), {}
    for item, answers in cast.items():
        order, count = chance.sample(answers, len(answers)), least
        values = [value for _, value in order]
        while count < len(order) and is_in_doubt(spec, values[:count], least, most):
            count += 1
        seen[item] = order[:count]
    return seen


def alpha(spec: Spec, cast: Cast) -> float:
    """Krippendorff's, nominal."""
    rows = ((item, who, spec.ranks[value]) for item in cast for who, value in cast[item])
    counts = stats.counts(stats.Votes.of(rows, len(spec.ranks)))
    sizes, totals, n = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    observed = ((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1)).sum()
    return float(1 - observed * (n - 1) / (n**2 - (totals**2).sum()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    cast, truth = read(given.folder)
    spec = Choice(tuple(Option(name, name) for name in sorted(set(truth.values()))))
    disputed = [item for item in cast if len({value for _, value in cast[item]}) > 1]

    def right(found: dict[str, Verdict], items: list[str]) -> float:
        return 100 * mean(found[item].option == truth[item] for item in items)

    print(f"{len(cast)} items, {len(disputed)} disputed")
    agreed = [cast[item][0][1] == truth[item] for item in cast.keys() - disputed]
    print(f"where all agree, they are right on {100 * mean(agreed):.1f}%")
    for method, levels in CONFIDENCES.items():
        found = verdicts(spec, cast, method)
        print(f"{method}: right on {right(found, list(cast)):.1f}% of all items")
        for level in levels:
            settled = [item for item in disputed if found[item].confidence >= level]
            print(f"  from {level}: settles {len(settled)}, {right(found, settled):.1f}% right")

    most = max(map(len, cast.values()))
    print("least  most  answers  majority %  Dawid-Skene % (sd)  alpha: all answers, the first")
    for least, limit in [*((n, n) for n in range(3, most + 1)), *((n, most) for n in (2, 3, 4))]:
        runs = [revealed(spec, cast, least, limit, seed) for seed in range(given.seeds)]
        majority, model = (
            [right(verdicts(spec, run, method), list(cast)) for run in runs]
            for method in CONFIDENCES
        )
        answers = mean(len(each) for run in runs for each in run.values())
        firsts = [{item: each[:least] for item, each in run.items()} for run in runs]
        alphas = (f"{mean(alpha(spec, run) for run in each):.3f}" for each in (runs, firsts))
        print(
            f"{least:5} {limit:5} {answers:8.2f} {mean(majority):11.1f} {mean(model):14.1f} "
            f"({stdev(model):.1f})  {', '.join(alphas)}"
        )


if __name__ == "__main__":
    main()
