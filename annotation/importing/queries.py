"""What a project already has, as an import needs to know it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.db.models.fields.json import KT

from annotation.common.seen import fingerprint
from annotation.corpus.formats.records import LabelRecord, Record, Type
from annotation.corpus.models import CorpusImport, Proposition
from annotation.corpus.queries import corpus_revision
from annotation.importing.models import Upload
from annotation.jobs.models import Job
from annotation.labelling.machines.models import Machine, MachineAnswer
from annotation.labelling.machines.queries import current_answers
from annotation.labelling.models import Adjudication, Item, Judgment, Origin
from annotation.projects.models import Project
from annotation.questions.answer import FIELDS, UNSURE, Answer
from annotation.questions.queries import active_types

PLAN, NO_PLAN = "what the import would do", ["", ""]


class StoredLabel(NamedTuple):
    id: int
    label: LabelRecord
    is_from_file: bool


class Stored(NamedTuple):
    id: int
    # Its labels are every judgment and adjudication, oldest first.
    record: Record
    history: list[StoredLabel]
    # The final labels that people arrived at, by type.
    worked_labels: dict[str, str]
    left_out: str


def types_of(project: Project) -> list[Type]:
    return [Type(each.key, each.name, each.spec) for each in active_types(project)]


def stored_propositions(
    project: Project | None, external_ids: Sequence[str], with_times: bool = False
) -> dict[str, Stored]:
    """With those that are left out. The labels' times take longer to read than all the rest."""
    found = Proposition.stored.filter(project=project, external_id__in=external_ids).values_list(
        "id", "external_id", "text", "speaker", "group", "extra", "from_map", "left_out"
    )
    ids = [row[0] for row in found]
    history, worked, stored = _histories(ids, with_times), _worked_labels(ids), {}
    for pk, key, text, speaker, group, extra, from_map, left_out in found:
        labels = tuple([each.label for each in history[pk]])
        record = Record(key, text, speaker, group, extra, labels, from_map=from_map)
        stored[key] = Stored(pk, record, history[pk], worked[pk], left_out)
    return stored


def with_answers_of(machine: Machine | None, stored: dict[str, Stored]) -> dict[str, Stored]:
    """The same propositions, with the machine's standing answers in place of people's labels."""
    histories = defaultdict(list)
    rows = current_answers(machine) if machine else MachineAnswer.objects.none()
    rows = rows.filter(proposition__in=[each.id for each in stored.values()])
    for pk, proposition, key, chance, reason, value, *details in rows.values_list(
        "id", "proposition", "type__key", "probability", "reason", *FIELDS
    ):
        answer = Answer.of(value or UNSURE, *details)
        label = LabelRecord(key, answer, note=reason, probability=chance)
        histories[proposition].append(StoredLabel(pk, label, True))
    return {
        key: Stored(it.id, it.record._replace(labels=()), histories[it.id], {}, it.left_out)
        for key, it in stored.items()
    }


def _histories(proposition_ids: Sequence[int], with_times: bool) -> dict[int, list[StoredLabel]]:
    labels, made = defaultdict(list), dict[tuple[Any, ...], LabelRecord]()
    for model, records in ((Judgment, Judgment.given), (Adjudication, Adjudication.objects)):
        rows = records.filter(item__proposition_id__in=proposition_ids).values_list(
            *("id", "item__proposition_id", "corpus_import", "item__type__key", "member__name"),
            *FIELDS,
            *["created_at"] * with_times,
        )
        for row in sorted(rows):
            # Most are one of a few labels with no spans.
            key = (model, *row[3:]) if row[6] is None else ()
            if (label := made.get(key)) is None:
                answer, at = Answer.of(*row[5 : 5 + len(FIELDS)]), row[-1] if with_times else None
                label = LabelRecord(
                    row[3], answer, row[4] or "", None, at, is_adjudication=model is Adjudication
                )
                if key:
                    made[key] = label
            labels[row[1]].append(StoredLabel(row[0], label, row[2] is not None))
    return labels


def _worked_labels(proposition_ids: Sequence[int]) -> dict[int, dict[str, str]]:
    items = Item.objects.filter(proposition_id__in=proposition_ids, label__isnull=False)
    worked: dict[int, dict[str, str]] = defaultdict(dict)
    rows = items.exclude(origin=Origin.IMPORTED).values_list(
        "proposition_id", "type__key", "option"
    )
    for pk, key, option in rows:
        worked[pk][key] = option
    return worked


def open_uploads(uploads: QuerySet[Upload]) -> QuerySet[Upload]:
    """Those that wait to be confirmed, are being imported, or failed; newest first."""
    uploads = uploads.exclude(job__status=Job.Status.DONE)
    return uploads.select_related("job", "created_by").defer("preview").order_by("-id")


def preview_basis(project: Project | None) -> str:
    """Files are read into the keys of options, so a plan rests on the questions too."""
    if project is None:
        return ""
    types = [
        [it.key, it.name, it.definition, it.last_option_number] for it in active_types(project)
    ]
    machines = project.machines.filter(kind=Machine.Kind.IMPORTED).values_list("id", flat=True)
    state: dict[str, object] = {"questions": types, "machines": list(machines)}
    return f"{corpus_revision(project)} {fingerprint(state)}"


def upload_state(upload: Upload) -> dict[str, object]:
    effects = [upload.preview.get(name, "") for name in ("problem", "digest")]
    return {"how the files are read": upload.options, PLAN: effects}


def imports_of(project: Project) -> QuerySet[CorpusImport]:
    imports = project.imports.select_related("created_by").defer("study", "contents", "outcome")
    return imports.annotate(
        version_of=F("outcome__version_of"),
        first_unread=F("outcome__unread__0"),
        machine=KT("outcome__machine"),
    ).order_by("-id")


def row_counts(corpus_import: CorpusImport) -> dict[str, int]:
    """By fate. An import from before rows were accounted for has only its totals."""
    counts = corpus_import.counts
    older = {"new": "added", "same": "unchanged", "changed": "updated"}
    return {fate: counts.get(total, 0) for fate, total in older.items()} | counts


def unfinished_jobs(project: Project, kind: str) -> list[Job]:
    """The jobs of this kind that are active, or else the last one if it failed."""
    jobs = project.jobs.filter(kind=kind).order_by("-id")
    failed = [job for job in jobs[:1] if job.status == Job.Status.FAILED]
    return list(jobs.filter(status__in=Job.ACTIVE)) or failed
