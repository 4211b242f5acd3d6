"""What the Estimates pages compare. It is all in the address, and both pages read it alike."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, QueryDict

from annotation.analyses.queries.columns import GROUP, read_column
from annotation.analyses.queries.comparisons import DEFAULT_COMPARED, still_there
from annotation.analyses.queries.groupings import (
    AUTO,
    PERIODS,
    Grouping,
    date_columns,
    grouping_of,
)
from annotation.analyses.queries.members import ComparedGroups, left_out_mask
from annotation.analyses.queries.samples import waves_of
from annotation.common.errors import Refusal
from annotation.corpus.queries import column_names
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types

MOST_OFFERED = 40
# With no question ticked, as many are shown as have about this many shares between them.
DEFAULT_SHARES = 12


@dataclass(frozen=True)
class Selection:
    project: Project
    keys: list[str]
    by: str = ""
    values: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    period: str = ""

    @cached_property
    def grouping(self) -> Grouping | None:
        return grouping_of(self.project, self.by, self.values, self.groups, self.period)

    @property
    def noun(self) -> str:
        return GROUP if self.groups else self.by

    @property
    def fields(self) -> list[tuple[str, str]]:
        """For an address or a form that keeps this selection."""
        lists = {"question": self.keys, "value": self.values, "group": self.groups}
        pairs = [(name, each) for name, values in lists.items() for each in values]
        return [*pairs, ("by", self.by), *[("period", self.period)] * bool(self.period)]

    @property
    def query(self) -> str:
        return urlencode(self.fields)

    def context(self, words: str) -> dict[str, Any]:
        """For picker.html."""
        project, has_values = self.project, self.by and not self.period
        column = read_column(project, self.by) if has_values else None
        found = column.matching(words) if column else []
        offered = dict.fromkeys([*self.values, *found[:MOST_OFFERED]])
        return {
            "selection": self,
            "types": active_types(project),
            "columns": column_names(project),
            "date_columns": date_columns(project),
            "periods": PERIODS,
            "find": words,
            "values": len(column.sizes) if column else 0,
            "offered": [(each, column.sizes[each]) for each in offered] if column else [],
            "not_offered": max(0, len(found) - MOST_OFFERED),
            "groups": project.groups.filter(is_left_out=False),
            "left_out_groups": project.groups.filter(is_left_out=True),
        }


def selection_of(request: HttpRequest, project: Project) -> Selection:
    """What is gone, or cannot be compared, is left out with a warning."""
    query, types = request.GET, active_types(project)
    asked = query.getlist("question")
    keys = [each.key for each in types if each.key in asked]
    gone = [key for key in asked if key not in keys]
    keys = keys or _first_keys(types)
    try:
        selection, more_gone = _compared(project, keys, query)
        gone += more_gone
        selection.grouping  # noqa: B018
    except Refusal as refusal:
        if "download" in query:
            raise
        messages.warning(request, str(refusal))
        selection = Selection(project, keys)
    if gone and "download" in query:
        raise Refusal(f"The project no longer has “{gone[0]}”.")
    if gone:
        names = ", ".join(f"“{name}”" for name in gone)
        messages.warning(request, f"The project no longer has {names}, so this shows what is left.")
    return selection


def _compared(project: Project, keys: list[str], query: QueryDict) -> tuple[Selection, list[str]]:
    by, groups = query.get("by", ""), query.getlist("group")
    is_asked = "by" in query or bool(groups)
    # Until something else is chosen, what the sample was last drawn for.
    if not is_asked and (wave := waves_of(project).last()):
        by, groups = wave.favoured_column, wave.favoured_groups
    if not (by or groups):
        return Selection(project, keys), []
    left, gone = still_there(project, ComparedGroups(by or GROUP, query.getlist("value"), groups))
    by, values, period = by if left.column == by else "", left.values, ""
    if by and not (values or left.groups):
        if by in date_columns(project):
            period = query.get("period") or AUTO
        else:
            column = read_column(project, by)
            kept = column.among(~left_out_mask(project, len(column.code_by_id)))
            values = list(kept.sizes)[:DEFAULT_COMPARED]
    selection = Selection(project, keys, by, tuple(values), tuple(left.groups), period)
    return selection, gone if is_asked else []


def _first_keys(types: list[PropositionType]) -> list[str]:
    totals = accumulate(1 if each.spec.is_binary else len(each.spec.options) for each in types)
    count = max(1, sum(total <= DEFAULT_SHARES for total in totals))
    return [each.key for each in types[:count]]
