"""Where the import of a machine's answers differs from that of people's labels."""

from collections.abc import Collection, Sequence
from typing import Any

from annotation.common.errors import Refusal
from annotation.common.files.plan import Change
from annotation.common.sql import analyse, execute, fetch
from annotation.corpus.formats.records import LabelRecord
from annotation.corpus.models import CorpusImport
from annotation.importing.actions.steps.merging import Effect, Merged, author_of
from annotation.importing.actions.steps.staging import Stage
from annotation.importing.contents import Contents
from annotation.importing.queries import StoredLabel
from annotation.labelling.machines.actions import add_machine, checked_name, short_reason
from annotation.labelling.machines.models import Machine, MachineAnswer
from annotation.labelling.machines.queries import machine_named
from annotation.projects.models import Project
from annotation.questions.answer import UNSURE, Answer

# A file with this share of a machine's answers, and its file's name, is a copy of that file.
COPY_FROM = 0.8
REPLACED = "An answer differs from the one that this machine has, and takes its place."
HIDDEN = "This machine is hidden. Show it again to compare it or to export its answers."


def machine_to_import(project: Project | None, name: str) -> Machine | None:
    """None if the import is to add it."""
    name = checked_name(name)
    known = machine_named(project, name) if project else None
    if known and known.kind != Machine.Kind.IMPORTED:
        raise Refusal(
            f"“{known.name}” is an LLM that is run from here, and its record would not describe "
            "a file's answers. Choose another name."
        )
    return known


def check_not_a_machines(project: Project, stage: Stage) -> None:
    """A corrected copy that is sent without its machine's name would become final labels."""
    standing = project.imports.filter(taken_back_at=None, outcome__has_key="machine")
    for each in standing.defer("study", "rejected"):
        namesakes = stage.files.keys() & (part.name for part in Contents.of(each).parts)
        if not (namesakes and (machine := machine_named(project, each.outcome["machine"]))):
            continue
        [(labels, equal)] = fetch(
            """SELECT COUNT(*), COUNT(CASE WHEN EXISTS (
                SELECT 1 FROM annotation_machineanswer a
                WHERE a.machine_id = %s AND a.type_id = t.id AND a.proposition_id = r.stored_id
                    AND a.value = l.value
            ) THEN 1 END)
            FROM staged_row r CROSS JOIN staged_label l CROSS JOIN annotation_propositiontype t
            WHERE r.stored_id > 0 AND l.label_set = r.label_set AND l.annotator = ''
                AND t.project_id = %s AND t.key = l.type_key""",
            [machine.pk, project.pk],
        )
        if labels and equal >= COPY_FROM * labels:
            raise Refusal(
                f"{min(namesakes)} was imported as the answers of the machine “{machine}”, and "
                "would now become final labels. Name the machine again: on the command line, with "
                "--machine. If people have checked these labels, rename the file."
            )


def with_short_reason(label: LabelRecord) -> LabelRecord:
    return label._replace(note=short_reason(label.note))


class MachineMerged(Merged):
    """Its history is the machine's own answers. It changes nothing about a stored proposition."""

    def take_details(self, effects: Sequence[Effect], emptied: Collection[str]) -> None:
        if not self.stored:
            super().take_details(effects, emptied)

    def _add(self, label: LabelRecord, effect: Effect) -> None:
        label = with_short_reason(label)
        history = self._histories[author_of(label)]
        old = history[-1].label if history else LabelRecord(label.type, Answer())
        # What the file leaves out of an unchanged answer is not taken away.
        if label.answer.adds_nothing_to(old.answer):
            chance = old.probability if label.probability is None else label.probability
            label = old._replace(probability=chance, note=label.note or old.note)
        if label == old:
            self.repeated.append(history[-1])
            return
        changes = list(filter(lambda it: it.old != it.new, self._changes(old, label)))
        if self.stored and self.stored.left_out:
            effect.withheld += changes
            return
        effect.changes += changes
        if self.stored and old.answer.status:
            effect.notes.append(REPLACED)
        history.append(StoredLabel(0, label, True))
        self.labels.append(label)

    def _changes(self, old: LabelRecord, new: LabelRecord) -> list[Change]:
        before, after = ("" if it.probability is None else str(it.probability) for it in (old, new))
        return [
            self._change(new, old.answer),
            Change(f"{new.type} probability", before, after),
            Change(f"{new.type} reason", old.note, new.note),
        ]


def add_answers(corpus_import: CorpusImport, name: str, given: dict[str, Any]) -> None:
    """The staged labels, once their propositions are stored."""
    project = corpus_import.project
    machine = machine_to_import(project, name) or add_machine(
        project, name, Machine.Kind.IMPORTED, by=corpus_import.created_by
    )
    corpus_import.outcome["machine"] = machine.name
    added = execute(
        f"""INSERT INTO annotation_machineanswer (
            machine_id, proposition_id, type_id, value, spans, choice, probability, reason,
            guideline_version, corpus_import_id, created_at
        )
        SELECT {machine.pk}, p.id, l.type_id, COALESCE(NULLIF(l.value, '{UNSURE}'), ''),
            l.spans, l.choice, l.probability, l.note, l.version, %(import)s, %(now)s
        FROM staged_row r CROSS JOIN annotation_proposition p CROSS JOIN staged_label l
        WHERE p.project_id = %(project)s AND p.external_id = r.external_id
            AND l.label_set = r.label_set
        ORDER BY r.n, l.position""",
        given,
    )
    analyse(MachineAnswer._meta.db_table, rows=added)
