"""Changing a project's settings."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F, Q

from annotation.common.errors import Refusal
from annotation.common.files.headers import header_key
from annotation.common.seen import check_seen
from annotation.corpus.models import Split
from annotation.labelling.actions.items import outdate_counts, settle
from annotation.labelling.audits.actions import wake_audits
from annotation.labelling.models import State
from annotation.labelling.queries.item_counts import items_in
from annotation.projects.actions.projects import checked_name
from annotation.projects.models import Project, Purpose
from annotation.study.settings.queries import settings_state, showable_columns
from annotation.study.splits.actions import MAX_OVERLAP

# The least and the most that each number may be.
LIMITS: dict[str, tuple[float, float]] = {
    "overlap": (1, MAX_OVERLAP),
    "heldout_overlap_share": (0, 1),
    "review_page_size": (5, 50),
    "check_share": (0, 0.2),
    "audit_share": (0, 0.5),
    "recall_target": (0.5, 0.999),
    "lease_minutes": (1, 24 * 60),
}
SETTINGS = ("name", "purpose", *LIMITS, "allow_self_adjudication", "shown_columns")
MOST_SHOWN_COLUMNS = 8
# Shown unasked. A column such as `target` or `claim` is as often a label.
TOPIC_HEADERS = ("topic", "motion", "debate_topic")


@transaction.atomic
def change_settings(project: Project, *, seen: str = "", **changes: Any) -> None:
    """Takes any of SETTINGS. A new overlap also applies to the items that are open."""
    project.lock()
    project.refresh_from_db()
    check_seen(seen, settings_state(project))
    checked = {name: _checked(project, name, value) for name, value in changes.items()}
    overlap = project.overlap
    for name, value in checked.items():
        setattr(project, name, value)
    project.save(update_fields=checked)
    if project.overlap != overlap:
        _apply_overlap(project)
    if "recall_target" in checked:
        wake_audits(project)


def show_new_topics(project: Project, columns: Iterable[str]) -> None:
    """Before an import with these columns is stored. One that an admin has hidden stays hidden."""
    project.refresh_from_db(fields=["shown_columns"])
    asked = {header_key(name) for pair in project.types.values_list("key", "name") for name in pair}
    if topics := [name for name in columns if header_key(name) in set(TOPIC_HEADERS) - asked]:
        known = showable_columns(project)
        shown = [*project.shown_columns, *(name for name in topics if name not in known)]
        project.shown_columns = shown[:MOST_SHOWN_COLUMNS]
        project.save(update_fields=["shown_columns"])


def _apply_overlap(project: Project) -> None:
    """Open heldout items follow only a lower overlap, so that none waits for a missing person."""
    overlap = project.overlap
    items = items_in(project, states=[State.OPEN])
    changed = items.filter(Q(split__in=[Split.TRAINING, Split.EVAL]) | Q(wanted__gt=overlap))
    changed.update(wanted=overlap, unassigned=overlap - F("answered") - F("held"))
    settle(items.filter(answered__gte=F("wanted")))
    outdate_counts(project)


def _checked(project: Project, name: str, value: Any) -> Any:
    if name not in SETTINGS:
        raise Refusal(f"There is no setting “{name}”.")
    if name == "name":
        return checked_name(value, project)
    if name == "purpose" and value not in Purpose.values:
        raise Refusal(f"A project's purpose is one of: {', '.join(Purpose.values)}.")
    if name == "shown_columns":
        return _checked_columns(project, list(dict.fromkeys(value)))
    if name in LIMITS:
        least, most = LIMITS[name]
        if not least <= value <= most:
            raise Refusal(f"The setting {name} goes from {least:g} to {most:g}.")
    return value


def _checked_columns(project: Project, names: list[str]) -> list[str]:
    known = showable_columns(project)
    for name in names:
        if name not in known:
            raise Refusal(f"The corpus has no column “{name}”. It has: {', '.join(known)}.")
    if len(names) > MOST_SHOWN_COLUMNS:
        raise Refusal(f"Annotators can be shown at most {MOST_SHOWN_COLUMNS} columns.")
    return names
