from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.common.api.fields import Fingerprint, SeenSerializer
from annotation.labelling.machines import actions
from annotation.labelling.machines.models import Machine
from annotation.labelling.machines.queries import public_record
from annotation.projects.access import READERS
from annotation.projects.fields import PersonSerializer
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.quality.machines.figures import AgainstFinals, Comparison
from annotation.quality.machines.queries import checked_epsilon, compare_machine
from annotation.quality.machines.stats import STRICTEST

routes = Routes("Machines beside people")


@dataclass(frozen=True)
class MachineResult:
    """The alternative annotator test on one question. Where nobody was tested, it has nulls."""

    winning_rate: float | None
    advantage_probability: float | None
    items: int
    epsilon: float
    passes: bool | None
    verdict: str
    cautions: list[str]
    people: int
    people_tested: int
    # The items that two people answered blind, whether or not the machine did.
    blind_items: int
    raw_with_people: float | None
    raw_among_people: float | None
    alpha_with_people: float | None
    alpha_among_people: float | None
    final_labels: AgainstFinals


@dataclass(frozen=True)
class MachineResults:
    types: dict[str, MachineResult]


def results_of(machine: Machine, epsilon: float) -> dict[str, MachineResult]:
    checked_epsilon(epsilon)
    return {each.question.key: _result(each.found, epsilon) for each in compare_machine(machine)}


def _result(found: Comparison, epsilon: float) -> MachineResult:
    test = found.test
    return MachineResult(
        *(test.winning_rate(epsilon), test.advantage_probability, test.items, epsilon),
        *(test.passes(epsilon), found.verdict(epsilon), found.cautions(epsilon)),
        *(test.people, len(test.duels), found.blind_items),
        *(found.with_people.raw, found.among_people.raw),
        *(found.with_people.alpha, found.among_people.alpha),
        found.finals,
    )


class ComparedMachineSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(Machine.Kind.values)
    record = serializers.SerializerMethodField(help_text="Its model, prompt and settings.")
    is_hidden = serializers.BooleanField()
    created_by = PersonSerializer(allow_null=True)
    created_at = serializers.DateTimeField()
    seen = Fingerprint(actions.removal_state)

    def get_record(self, machine: Machine) -> dict[str, Any]:
        return public_record(machine)


class HiddenSerializer(serializers.Serializer):
    is_hidden = serializers.BooleanField()


class EpsilonQuery(serializers.Serializer):
    epsilon = serializers.FloatField(
        default=STRICTEST, help_text="0.1 for a crowd, 0.15 for skilled people, 0.2 for experts."
    )


def _machine(member: Member, machine_id: int) -> Machine:
    return get_object_or_404(member.project.machines, pk=machine_id)


@routes.get("machines/", READERS, reply=ComparedMachineSerializer, paged=True)
def list_machines(member: Member) -> QuerySet[Machine]:
    """List the imported machines and the LLMs."""
    return member.project.machines.select_related("created_by")


@routes.get(
    "machines/<int:machine_id>/comparison/", READERS, query=EpsilonQuery, reply=MachineResults
)
def get_machine_comparison(
    member: Member, machine_id: int, query: dict[str, Any]
) -> MachineResults:
    """Compare a machine with the people, on each question that it was asked."""
    return MachineResults(results_of(_machine(member, machine_id), query["epsilon"]))


@routes.patch(
    "machines/<int:machine_id>/", ADMINS, body=HiddenSerializer, reply=ComparedMachineSerializer
)
def hide_machine(member: Member, machine_id: int, body: dict[str, Any]) -> Machine:
    """Hide a machine from the comparison page, exports and releases, or show it again."""
    actions.set_hidden(machine := _machine(member, machine_id), body["is_hidden"])
    return machine


@routes.delete("machines/<int:machine_id>/", ADMINS, query=SeenSerializer)
def remove_machine(member: Member, machine_id: int, query: dict[str, Any]) -> None:
    """Remove a machine and all its answers."""
    actions.remove_machine(_machine(member, machine_id), seen=query.get("seen", ""))
