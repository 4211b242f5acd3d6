"""How much a simulated machine's labels help a model that has few of people's.

python benchmarks/stand_ins.py FILE.csv COLUMN [--model linear]
"""

import argparse
import csv
import random
import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from mlworker.engine import Example, Question, Scorer, duplicate_key, train

TESTED, OWN, STAND_INS, SEEDS = 400, 50, 500, 3
# The simulated machine gives another option, at random, this often.
ERROR_RATE = 0.25


def accuracy(
    examples: list[Example], tested: list[tuple[str, str]], question: Question, model: str
) -> float:
    with TemporaryDirectory() as folder:
        train(Path(folder), examples, [question], model=model)
        found = Scorer(Path(folder)).score([text for text, _ in tested])
        pairs = zip(found, tested, strict=True)
        return fmean(it.scores[question.key].option == label for it, (_, label) in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("column")
    parser.add_argument("--model", default="linear")
    given = parser.parse_args()
    with given.file.open(encoding="utf-8") as file:
        read = [(row["text"], row[given.column]) for row in csv.DictReader(file)]
    rows = list({duplicate_key(text): (text, label) for text, label in read if label}.values())
    question = Question("q", tuple(sorted({label for _, label in rows})))
    found: dict[str, list[float]] = {}
    for seed in range(SEEDS):
        chance = random.Random(seed)
        chance.shuffle(rows)
        tested, rest = rows[:TESTED], rows[TESTED:]
        own = [Example(text, {"q": label}) for text, label in rest[:OWN]]
        stand_ins = []
        for text, label in rest[OWN : OWN + STAND_INS]:
            wrong = chance.choice([each for each in question.options if each != label])
            said = wrong if chance.random() < ERROR_RATE else label
            stand_ins.append(Example(text, {"q": said}, is_stand_in=True))
        labels = [label for _, label in tested]
        found.setdefault("commonest option", []).append(max(map(labels.count, labels)) / TESTED)
        cases = {"stand-ins": stand_ins, "people": own, "both": own + stand_ins}
        for name, examples in cases.items():
            found.setdefault(name, []).append(accuracy(examples, tested, question, given.model))
    for name, each in found.items():
        print(f"{name}: {fmean(each):.1%} ({min(each):.1%} to {max(each):.1%})")


if __name__ == "__main__":
    main()
