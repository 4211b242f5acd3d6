"""Who took part through a link, how far they came, and how well they did."""

from dataclasses import dataclass
from datetime import datetime

from django.http import HttpResponse

from annotation.common.files.safe_csv import csv_chunks
from annotation.participants.models import Participant, Status, StudyLink
from annotation.projects.models import Member
from annotation.quality.counts import RunningCounts
from annotation.quality.queries.counts import current_counts
from annotation.quality.workers.queries import WorkerFigures, worker_figures

AWAY = "away"
STATUS_LABELS = dict(Status.choices) | {AWAY: "Went away"}
COLUMNS = (
    *("platform_id", "name", "status", "code", "texts", "quota", "minutes", "started_at"),
    *("ended_at", "qualification_right", "qualification_asked", "agreement", "compared"),
    *("checks_right", "checks_seen", "median_seconds", "stands_out", "is_set_aside"),
    *("study_id", "session_id"),
)


@dataclass(frozen=True)
class RosterRow:
    id: int
    member: Member
    platform_id: str
    study_id: str
    session_id: str
    # started, away, finished, ran_dry or screened_out.
    status: str
    code: str
    texts: int
    quota: int
    started_at: datetime
    ended_at: datetime | None
    # From their consent to their code or, until then, to when they were last seen.
    minutes: float
    qualification_right: int
    qualification_asked: int
    agreement: float | None
    compared: int
    checks_right: int
    checks_seen: int
    median_seconds: float | None
    stands_out: list[str]
    is_set_aside: bool

    @property
    def status_label(self) -> str:
        return str(STATUS_LABELS[self.status])


def roster(link: StudyLink, running: RunningCounts) -> list[RosterRow]:
    figures = worker_figures(link.project, running)
    people = link.participants.select_related("member").defer("consent")
    return [_row(each, figures.get(each.member_id)) for each in people]


def payment_reply(link: StudyLink) -> HttpResponse:
    rows = roster(link, current_counts(link.project))
    name = f"{link.project.slug}-participants-{link.pk}.csv"
    return HttpResponse(
        csv_chunks(COLUMNS, map(_cells, rows)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def _row(participant: Participant, figures: WorkerFigures | None) -> RosterRow:
    took = (participant.ended_at or participant.seen_at) - participant.started_at
    return RosterRow(
        id=participant.pk,
        member=participant.member,
        platform_id=participant.platform_id,
        study_id=participant.study_id,
        session_id=participant.session_id,
        status=AWAY if participant.is_away else participant.status,
        code=participant.code,
        texts=participant.texts,
        quota=participant.quota,
        started_at=participant.started_at,
        ended_at=participant.ended_at,
        minutes=round(took.total_seconds() / 60, 1),
        qualification_right=participant.right,
        qualification_asked=participant.asked,
        agreement=figures.agreement if figures else None,
        compared=figures.compared if figures else 0,
        checks_right=figures.checks_right if figures else 0,
        checks_seen=figures.checks_seen if figures else 0,
        median_seconds=figures.median_seconds if figures else None,
        stands_out=figures.stands_out if figures else [],
        is_set_aside=participant.member.set_aside_at is not None,
    )


def _cells(row: RosterRow) -> list[object]:
    cells = vars(row) | {
        "name": row.member.name,
        "started_at": row.started_at.isoformat(timespec="seconds"),
        "ended_at": row.ended_at and row.ended_at.isoformat(timespec="seconds"),
        "agreement": row.agreement and round(row.agreement, 3),
        "stands_out": "; ".join(row.stands_out),
        "is_set_aside": "yes" if row.is_set_aside else "no",
    }
    return [cells[name] for name in COLUMNS]
