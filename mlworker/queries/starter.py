"""Where the starter applies."""

import numpy as np

from annotation.analyses.queries.arrays import JsonList, ids_in
from annotation.corpus.models import Proposition
from annotation.projects.models import Project
from annotation.questions.queries import active_types, has_starter
from mlworker.engine import recipe_for
from mlworker.engine.starter.examples import are_english

TEXTS_SAMPLED = 300


def keys_known(project: Project, model: str) -> set[str]:
    """The questions that this model's starter knows, whatever the corpus's language."""
    if not recipe_for(model).has_starter:
        return set()
    return {each.key for each in active_types(project) if has_starter(each)}


def keys_started(project: Project, model: str) -> set[str]:
    """It would call every text in another language a no, and so cover the positives too."""
    known = keys_known(project, model)
    return known if known and are_english(_some_texts(project)) else set()


def _some_texts(project: Project) -> list[str]:
    ids = np.sort(ids_in(project.propositions.aggregate(ids=JsonList("id"))["ids"]))
    spread = Proposition.objects.filter(pk__in=ids[:: len(ids) // TEXTS_SAMPLED + 1].tolist())
    return list(spread.values_list("text", flat=True))
