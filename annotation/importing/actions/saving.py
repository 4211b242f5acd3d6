"""Storing a planned import, wholly or not at all, with as short a wait as can be for answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import IntegrityError, OperationalError, connection

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.sql import execute
from annotation.corpus.models import CorpusImport
from annotation.corpus.queries import corpus_revision
from annotation.importing.actions.planning import Planned
from annotation.importing.actions.steps import applying, arriving
from annotation.importing.actions.steps.adding_options import add_options
from annotation.importing.actions.steps.adding_questions import add_questions, keep_only_exported
from annotation.importing.actions.steps.arriving import Overtaken
from annotation.importing.actions.steps.moving_edits import take_edits
from annotation.importing.actions.steps.setting_up import adopt, redefine, setup_reader
from annotation.importing.queries import preview_basis
from annotation.jobs.slices import Writing
from annotation.labelling.actions.items import outdate_counts
from annotation.labelling.models import Judgment
from annotation.projects.actions.projects import (
    create_project,
    find_or_create_project,
    hide_project,
    show_project,
)
from annotation.projects.models import Project
from annotation.projects.queries import find_project
from annotation.study.settings.actions import show_new_topics

# In new propositions. Fewer are saved in about the time of a few answers.
LARGE_FROM = 2000
DEADLOCK = "40P01"


@dataclass(frozen=True)
class Saving:
    """Each way gives a transaction with the rows and the project's lock, or raises Overtaken."""

    # Not yet saved, and with no project.
    stored: CorpusImport
    planned: Planned
    # The `preview_basis` that it was planned on.
    basis: str
    writing: Writing

    @contextmanager
    def into(self, target: Project | str, *, insists: bool) -> Iterator[None]:
        """One that `insists` keeps the lock throughout, so that little can overtake it."""
        project = target if isinstance(target, Project) else None
        way = self._under_the_lock(target)
        if not (insists or connection.in_atomic_block) and self._is_large_and_plain():
            if connection.vendor == "sqlite":
                way = self._in_slices(target)
            elif project and self._only_adds():
                way = self._locking_last(project)
        with arriving.turn_to_save(project), way:
            yield

    def _is_large_and_plain(self) -> bool:
        """A study's setup and new wordings must be stored before the new propositions."""
        planned = self.planned
        is_plain = not (planned.reading.setup or planned.reworded or planned.stage.machine)
        return is_plain and planned.plan.totals["added"] >= LARGE_FROM

    def _only_adds(self) -> bool:
        totals = self.planned.plan.totals
        return self._has_plain_labels() and not (totals["updated"] or totals["moved"])

    def _has_plain_labels(self) -> bool:
        """They need no change to a question first, and no item is to be put in a queue."""
        planned, found = self.planned, self.planned.reading.found
        return not (
            any(each.is_added for each in planned.reading.offered.values())
            or (found.redefined or found.widened or planned.stage.has_placements)
        )

    @contextmanager
    def _under_the_lock(self, target: Project | str) -> Iterator[None]:
        stored, reading = self.stored, self.planned.reading
        is_nested = connection.in_atomic_block
        with self.writing():
            is_new = isinstance(target, str) and find_project(target.strip()) is None
            project = target if isinstance(target, Project) else find_or_create_project(target)
            if not is_nested:  # or the caller may hold the lock that the other is waiting for
                arriving.queue_behind_imports(project)
            project.lock()
            if is_new and corpus_revision(project):
                raise Overtaken
            self._check(project, is_new)
            adopted = adopt(project, reading.setup, reading.report) if reading.setup else None
            self._show_topics(project)
            stored.project = project
            stored.save()
            self._change_questions()
            applying.apply(stored, self.planned.stage, self.planned.reworded, adopted)
            if reading.setup:
                take_edits(stored, reading.setup)
            if is_new:
                keep_only_exported(project, reading)
            yield

    @contextmanager
    def _in_slices(self, target: Project | str) -> Iterator[None]:
        """A new project stays hidden, with its rows."""
        stored, is_new = self.stored, isinstance(target, str)
        with_labels = bool(self.planned.plan.totals["labels"]) and self._has_plain_labels()
        with self.writing():
            project = target if isinstance(target, Project) else _hidden_project(target)
            self._check(project, is_new)
            revision, guidelines = corpus_revision(project), _guideline_versions(project)
            # The slices keep to the split as it is now, which a change meanwhile must not alter.
            stored.project = Project._base_manager.get(pk=project.pk)
            arriving.begin(stored, with_labels=with_labels)

        def check() -> None:
            if isinstance(target, str):
                _check_is_free(target)
            elif not Project.objects.filter(pk=project.pk).exists():
                raise Refusal("This project has been deleted.")
            elif corpus_revision(project) != revision or (
                with_labels and _guideline_versions(project) != guidelines
            ):
                raise Overtaken

        arriving.write_unseen(stored, self.writing, check, with_labels=with_labels)
        with self.writing():
            check()
            if isinstance(target, str):
                show_project(project, target)
            self._check(project, is_new)
            self._show_topics(project)
            arriving.reveal(stored)
            stored.project = project
            arriving.follow_split(stored)
            self._change_questions()
            applying.apply(
                stored, self.planned.stage, {}, None, has_propositions=True, has_labels=with_labels
            )
            if with_labels:
                outdate_counts(project)  # they may have gone past these records' ids
            if is_new:
                keep_only_exported(project, self.planned.reading)
            yield

    @contextmanager
    def _locking_last(self, project: Project) -> Iterator[None]:
        """No answer touches rows that are new. What they were made from is checked at the end."""
        stored = self.stored

        def made_from() -> object:
            return project.split_at, _guideline_versions(project)

        with self.writing():
            arriving.queue_behind_imports(project)
            self._check(project)
            stored.project, before = project, made_from()
            with _unless_overtaken():
                arriving.begin(stored)
                applying.apply(stored, self.planned.stage, {}, None)
                execute(
                    "SET CONSTRAINTS ALL IMMEDIATE"
                )  # or the commit checks them, under the lock
                execute("SET CONSTRAINTS ALL DEFERRED")
                project.lock()
            self._check(project)
            if made_from() != before:
                raise Overtaken
            self._show_topics(project)
            arriving.reveal(stored)
            if self.planned.plan.totals["labels"]:
                outdate_counts(project)  # they may have gone past these records' ids
            yield

    def _check(self, project: Project, is_new: bool = False) -> None:
        """Also for a split, or an answer to a text that was to be reworded."""
        project.refresh_from_db(fields=["split_at"])
        answers, planned = Judgment.stored.filter(corpus_import=None), self.planned
        if (
            (not is_new and preview_basis(project) != self.basis)
            or (planned.reading.setup and not setup_reader(project))
            or any(
                answers.filter(item__proposition__in=it).exists()
                for it in batches(planned.reworded)
            )
        ):
            raise Overtaken

    def _show_topics(self, project: Project) -> None:
        if self.planned.reading.formats and not self.planned.reading.setup:
            show_new_topics(project, self.planned.stage.columns)

    def _change_questions(self) -> None:
        reading = self.planned.reading
        add_questions(self.stored, reading.offered.values())
        redefine(self.stored.project, reading.found.redefined.values())
        add_options(self.stored, reading.found.widened.values())


def _hidden_project(name: str) -> Project:
    _check_is_free(name)
    hide_project(project := create_project(name))
    return project


def _check_is_free(name: str) -> None:
    if find_project(name.strip()):
        raise Overtaken


def _guideline_versions(project: Project) -> list[tuple[int, int]]:
    return list(project.types.order_by("id").values_list("id", "guideline_version"))


@contextmanager
def _unless_overtaken() -> Iterator[None]:
    """Whoever holds the lock may have taken an id, or be deleting what the new rows point to."""
    try:
        yield
    except IntegrityError as error:
        raise Overtaken from error
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) == DEADLOCK:
            raise Overtaken from error
        raise
