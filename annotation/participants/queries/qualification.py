"""A participant's qualification. It is a copy, so no later edit changes how they were judged."""

import random
from collections import defaultdict
from itertools import chain, zip_longest
from typing import Any

from annotation.corpus.context import shown_of
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.checks.queries import known_answers
from annotation.projects.models import Project
from annotation.questions.kinds import spec_of
from annotation.questions.spec import Spec

# Answering one adds "given" and "is_right".
Question = dict[str, Any]


def known_count(project: Project) -> int:
    return known_answers(project).count()


def draw_questions(project: Project, count: int) -> list[Question]:
    """From each option in turn, so that always giving the commonest answer does not pass."""
    known = known_answers(project)
    rows = list(known.values_list("id", "type", "item__option")) if count else []
    by_option = defaultdict(list)
    for pk, *option in random.sample(rows, len(rows)):
        by_option[tuple(option)].append(pk)
    in_turn = [pk for pk in chain(*zip_longest(*by_option.values())) if pk is not None]
    drawn = list(known.filter(pk__in=in_turn[:count]))
    return [_question(project, each) for each in random.sample(drawn, len(drawn))]


def spec_asked(question: Question) -> Spec:
    return spec_of(question["kind"], question["definition"])


def _question(project: Project, known: KnownAnswer) -> Question:
    item = known.item
    return shown_of(project, item.proposition) | {
        "item": item.pk,
        "type": item.type_id,
        "question": item.type.question,
        "kind": item.type.kind,
        "definition": item.type.definition,
        "option": item.option,
        "explanation": known.explanation,
    }
