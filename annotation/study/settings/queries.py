from annotation.common.seen import State
from annotation.corpus.queries import column_names
from annotation.projects.models import Project


def settings_state(project: Project) -> State:
    return {
        "the name": project.name,
        "the purpose": project.purpose,
        "the lease": f"{project.lease_minutes} minutes",
        "the annotators per blind item": project.overlap,
        "heldout with the same overlap": f"{project.heldout_overlap_share * 100:g}%",
        "adjudicating one's own labels": project.allow_self_adjudication,
        "the recall target": f"{project.recall_target * 100:g}%",
        "the covered items audited": f"{project.audit_share * 100:g}%",
        "the propositions on a review page": project.review_page_size,
        "the checks": f"{project.check_share * 100:g}%",
        "the columns that annotators see": ", ".join(project.shown_columns) or "none",
    }


def showable_columns(project: Project) -> list[str]:
    """One that is shown stays a choice after its import is taken back."""
    return list(dict.fromkeys([*project.shown_columns, *column_names(project)]))
