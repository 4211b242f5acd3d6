"""The alternative annotator test, against its description and the published figures."""

import json
import random
from statistics import fmean

import pytest
from django.core.management import call_command
from scipy import stats

from annotation.quality.machines.stats import Duel, alt_test

NUMBERS = {"a": 1.0, "b": 2.0, "c": 4.0}


def as_described(items, numbers, epsilon):
    def score(answer, others):
        if numbers:
            return -(fmean((numbers[answer] - numbers[it]) ** 2 for it in others) ** 0.5)
        return fmean(answer == it for it in others)

    p_values, advantages = [], []
    for person in range(7):
        scores = [
            [
                score(it, [v for k, v in people.items() if k != person])
                for it in (its, people[person])
            ]
            for its, people in items
            if person in people and len(people) > 1
        ]
        if len(scores) >= 30:
            differences = [int(theirs >= its) - int(its >= theirs) for its, theirs in scores]
            p_values.append(stats.ttest_1samp(differences, epsilon, alternative="less").pvalue)
            advantages.append(fmean(its >= theirs for its, theirs in scores))
    return fmean(stats.false_discovery_control(p_values, method="by") <= 0.05), fmean(advantages)


@pytest.mark.parametrize("numbers", [None, NUMBERS])
def test_it_is_the_test_as_described(numbers):
    chance, rates = random.Random(1), set()

    def answer(truth, skill):
        return truth if chance.random() < skill else chance.choice("abc")

    for skill in (0.4, 0.6, 0.7, 0.8):
        items = []
        for number in range(250):
            truth, people = chance.choice("abc"), chance.sample(range(6), chance.randint(1, 4))
            people += [6] * (number < 20)
            items.append((answer(truth, skill), {n: answer(truth, 0.6 + n / 20) for n in people}))
        found = alt_test(items, numbers)
        assert (found.people, len(found.duels)) == (7, 6)
        for epsilon in (0.1, 0.2):
            rates.add(rate := found.winning_rate(epsilon))
            expected = as_described(items, numbers, epsilon)
            assert (rate, found.advantage_probability) == pytest.approx(expected)
    assert len(rates) > 3


def test_with_no_variance_the_mean_decides():
    always_level, always_behind = Duel(30, 0, 0), Duel(30, 0, 30)
    assert [always_level.p_value(0.1), always_level.p_value(0)] == [0, 1]
    assert always_behind.p_value(0.2) == 1


def test_the_published_figures(db, shared_data, capsys):
    options = [word for it in ("Negative", "Positive", "unknown") for word in ("--option", it)]
    call_command("add_question", "cebab", "sentiment", "--kind", "choice", *options)
    call_command("import", "cebab", shared_data / "llm" / "people.csv")
    for name, published in (("gpt-4o", (0.90, 0.93)), ("mistral-v03", (0.10, 0.81))):
        call_command("import", "cebab", shared_data / "llm" / f"{name}.csv", "--machine", name)
        capsys.readouterr()
        call_command("compare_machine", "cebab", name, "--epsilon", "0.1", "--json")
        found = json.loads(capsys.readouterr().out)["sentiment"]
        figures = round(found["winning_rate"], 2), round(found["advantage_probability"], 2)
        assert (figures, found["items"]) == (published, 1008)
