"""Giving a project the questions that an import's files have, and taking them away again."""

from collections.abc import Iterable
from functools import cache

from annotation.common.files.headers import header_key
from annotation.corpus.formats.offers import Offer, Room
from annotation.corpus.formats.reading import Reading
from annotation.corpus.models import CorpusImport
from annotation.labelling.models import Adjudication, Assignment, Judgment
from annotation.labelling.review.models import ReviewCheck
from annotation.projects.models import Project
from annotation.questions.defaults import DEFAULT_TYPES
from annotation.questions.models import PropositionType
from annotation.study.guidelines.actions.deleting import erase
from annotation.study.guidelines.actions.types import MAX_TYPES, RESERVED_KEYS, add_type_to

# Under this key of `CorpusImport.study`.
ADDED = "questions"


def room_in(project: Project | None) -> Room:
    if project is None:
        return Room(MAX_TYPES - len(DEFAULT_TYPES), True, frozenset(RESERVED_KEYS))
    types = list(project.types.all())
    retired = {header_key(name) for it in types if it.is_retired for name in (it.key, it.name)}
    texts = cache(
        lambda: dict(project.propositions(manager="stored").values_list("external_id", "text"))
    )
    numbers = {each.key: each.last_option_number for each in types}
    return Room(
        MAX_TYPES - len(types), False, frozenset(RESERVED_KEYS), frozenset(retired), numbers, texts
    )


def add_questions(corpus_import: CorpusImport, offers: Iterable[Offer]) -> None:
    """The caller holds the project's lock, and saves the import."""
    project, by = corpus_import.project, corpus_import.created_by
    known = set(project.types.values_list("key", flat=True))
    for each in (each for each in offers if each.is_added and each.key not in known):
        question = each.question or each.spec.usual_wording.format(name=each.name)
        added = add_type_to(
            project,
            by,
            each.name,
            question,
            key=each.key,
            guideline=each.guideline,
            spec=each.spec,
        )
        corpus_import.study.setdefault(ADDED, []).append(added.pk)


def keep_only_exported(project: Project, reading: Reading) -> None:
    """A project that is created from an export asks its questions, and not the usual ones too."""
    exported = [each.key for each in reading.setup.types] if reading.setup else []
    asked = project.types.filter(key__in=[*exported, *reading.found.declared])
    if asked.filter(is_retired=False).exists():
        usual = project.types.filter(key__in=[each.key for each in DEFAULT_TYPES])
        for each in usual.exclude(pk__in=asked):
            if not _is_in_use(each):
                erase(each)


def remove_questions(corpus_import: CorpusImport) -> None:
    """Once its labels are gone. A question that anyone has worked on since is theirs, and stays."""
    types = corpus_import.project.types
    for each in types.filter(pk__in=corpus_import.study.get(ADDED, ())):
        if not _is_in_use(each) and types.filter(is_retired=False).exclude(pk=each.pk).exists():
            erase(each)


def _is_in_use(question: PropositionType) -> bool:
    held = Assignment.objects.filter(item__type=question, status=Assignment.Status.HELD)
    work = [rows.filter(item__type=question) for rows in (Judgment.stored, Adjudication.objects)]
    checks = ReviewCheck.objects.filter(item__type=question)
    return question.guideline_version > 1 or any(
        rows.exists()
        for rows in (
            *work,
            held,
            checks,
            question.machine_answers,
            question.results,
            question.routings,
        )
    )
