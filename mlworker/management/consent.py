"""The consent that a command needs before it sends anything to the LLM."""

from collections.abc import Callable

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.jobs.models import Job
from annotation.projects.models import Project
from mlworker.llm.actions.consent import agree
from mlworker.llm.queries.access import current_consent


def start_with_consent(
    project: Project, start: Callable[[], Job], *, agrees: bool, cap: int | None, suggested_cap: int
) -> Job:
    """If the job is refused, the consent and its cap stay as they were."""
    if not (current_consent(project) or (agrees and cap is not None)):
        raise Refusal(
            "Nothing was sent. See the prompts with --plan. To agree that this project's "
            f"guidelines and texts go there, add --agree --cap {suggested_cap}, "
            "or another cap of tokens."
        )
    with transaction.atomic():
        if cap is not None:
            agree(project, cap)
        return start()
