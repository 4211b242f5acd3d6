"""A project's questions, and their guidelines."""

from collections.abc import Iterable, Sequence

from django.shortcuts import get_object_or_404
from django.utils.safestring import SafeString

from annotation.common.errors import Refusal
from annotation.common.markdown import render_markdown
from annotation.projects.models import Member, Project
from annotation.questions.defaults import DEFAULT_TYPES
from annotation.questions.kinds import spec_of
from annotation.questions.models import Guideline, PropositionType
from annotation.questions.spec import Spec


def own_type(member: Member, key: str) -> PropositionType:
    return get_object_or_404(member.project.types, key=key)


def active_types(project: Project) -> list[PropositionType]:
    return list(project.types.filter(is_retired=False))


def has_starter(question: PropositionType) -> bool:
    """Whether the shipped model answers it with no labels: it is one of the four defaults."""
    return question.spec.is_binary and any(each.key == question.key for each in DEFAULT_TYPES)


def types_named(project: Project, keys: Sequence[str]) -> list[PropositionType]:
    """The active types with these keys, or all of them if no key is given."""
    active = {each.key: each for each in active_types(project)}
    if unknown := [key for key in keys if key not in active]:
        raise Refusal(f"This project has no type “{unknown[0]}” in use.")
    return [active[key] for key in keys or active]


def specs_of(type_ids: Iterable[int]) -> dict[int, Spec]:
    rows = PropositionType.objects.filter(pk__in=set(type_ids))
    columns = rows.values_list("id", "kind", "definition")
    return {pk: spec_of(kind, definition) for pk, kind, definition in columns}


def current_guideline(proposition_type: PropositionType) -> Guideline:
    return proposition_type.guidelines.get(version=proposition_type.guideline_version)


def guideline_html(proposition_type: PropositionType) -> SafeString:
    return render_markdown(current_guideline(proposition_type).body)
