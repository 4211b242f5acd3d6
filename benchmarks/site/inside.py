"""The parts of a benchmark that run inside the site's own environment."""

import json
import math
import random

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.common.sql import analyse, execute
from annotation.corpus.models import Split
from annotation.labelling.actions.items import ensure_items
from annotation.labelling.actions.judgments import record_judgments
from annotation.labelling.actions.leases import claim
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.models import Assignment, Queue
from annotation.projects.models import Project
from annotation.projects.queries import annotators
from annotation.quality.actions import update_counts
from annotation.questions.queries import active_types
from tests.live_study import Annotator

PROPOSITIONS_AT_A_TIME = 200
DISAGREEMENT = 0.02
# Most scores are near 0, and one in twenty is over a half, much as a model's are.
MADE_UP_SCORES = """
    INSERT INTO annotation_prediction (run_id, item_id, mean, max)
    SELECT %(run)s, id, power(draw, 14), power(draw, 12) FROM (
        SELECT id, (rank / (type_id + 1)) %% 1000 / 1000.0 AS draw FROM annotation_item i
        WHERE project_id = %(project)s AND split IN ('eval', 'heldout')
    ) drawn WHERE TRUE ON CONFLICT DO NOTHING
"""


def make_up_scores(run: int) -> None:
    project = Project.objects.get(runs=run)
    ensure_items(project, project.propositions.all())
    scores = execute(MADE_UP_SCORES, {"run": run, "project": project.pk})
    # Autovacuum would have, in the time that scoring takes.
    analyse("annotation_item", "annotation_prediction", rows=scores)


def answer_share(share: float) -> None:
    """Simulated annotators answer this share of each heldout queue, mostly as the machine does."""
    project = Project.objects.get()
    people, types, chance = annotators(project), active_types(project), random.Random(0)
    with_spans = {each.pk for each in types if each.has_spans}

    def next_batch(items_left: float) -> int:
        return min(math.ceil(items_left / len(types)), PROPOSITIONS_AT_A_TIME)

    def answer(assignment: Assignment) -> Submission:
        item = assignment.item
        if ((item.probability or 0) >= 0.5) == (chance.random() < DISAGREEMENT):
            return Submission.of("no", seconds=3)
        if item.type_id not in with_spans:
            return Submission.of("yes", seconds=3)
        content = {"label": "content", "start": 0, "end": len(item.proposition.text)}
        return Submission.of("yes", [content], "high", seconds=9)

    for queue in (Queue.ANNOTATE, Queue.REVIEW):
        each_owes = (
            share * project.items.filter(split=Split.HELDOUT, queue=queue).count() / len(people)
        )
        for member in people:
            left = each_owes
            while left > 0 and (held := claim(member, queue, types, next_batch(left))):
                record_judgments(member, {each.pk: answer(each) for each in held})
                left -= len(held)
    update_counts(project)


def count_queries(answers: int) -> None:
    """Print the number of SQL statements in each save + next, its session and BEGIN included."""
    member = annotators(Project.objects.get())[0]
    client = Client(headers={"host": "localhost"})
    client.force_login(member.user)
    annotator = Annotator(None, member.project.slug)
    counts, entries = [], []
    for _ in range(answers + 1):
        body = {"entries": entries, "next": annotator.wanted | {"queue": "annotate"}}
        with CaptureQueriesContext(connection) as queries:
            reply = client.post(annotator.address, body, content_type="application/json")
        counts.append(len(queries))
        annotator.cards = reply.json()["cards"]
        entries = [annotator.entry()]
    print(json.dumps(counts[1:]))
