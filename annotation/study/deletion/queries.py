"""What a project holds, for the admin who is about to delete it."""

from annotation.common.seen import State
from annotation.labelling.models import Judgment
from annotation.labelling.scores.models import ModelRun
from annotation.projects.models import Project


def contents_of(project: Project) -> dict[str, int]:
    return {
        "Propositions": project.propositions.count(),
        "Answers": Judgment.stored.filter(item__project=project).count(),
        "Trained models": project.runs.filter(borrowed_from=None, is_trained=True)
        .exclude(finished_at=None)
        .count(),
        "Releases": project.releases.count(),
        "Debates": project.debates.count(),
    }


def deletion_state(project: Project, contents: dict[str, int]) -> State:
    """Counts are rounded, or a project in which people work could never be deleted."""
    state: dict[str, object] = {"the project at this address": [project.pk]}
    for name, count in contents.items():
        rounded = round(count, 2 - len(str(count)))
        state[f"its {name.lower()}"] = f"about {rounded:,}" if count >= 100 else count
    return state


def lends_a_model(project: Project) -> bool:
    borrowed = ModelRun.objects.filter(borrowed_from__project=project, pruned_at=None)
    return borrowed.exclude(project=project).filter(project__deleted_at=None).exists()
