from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ParseError

from annotation.common.api.fields import Text, Whole
from annotation.common.files.limits import MAX_NOTE_CHARACTERS
from annotation.corpus.fields import PropositionSerializer
from annotation.corpus.models import Proposition, Split
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication import actions, rulings
from annotation.labelling.adjudication.advice import advice_on
from annotation.labelling.adjudication.queries import (
    DisputeFilter,
    Order,
    disputes,
    item_to_decide,
    newest_judgments,
)
from annotation.labelling.api import (
    MOST_CLAIMED,
    JudgmentSerializer,
    MarkSerializer,
    StoredAnswerSerializer,
    SubmissionSerializer,
    replaces_field,
    token_field,
)
from annotation.labelling.models import Adjudication, Dispute, Item, Origin
from annotation.labelling.outcome import standing
from annotation.labelling.queries.marks import ruled_by, to_rule_on
from annotation.projects.fields import PersonSerializer
from annotation.projects.models import Member, Role
from annotation.projects.routes import Routes
from annotation.questions.answer import UNSURE
from annotation.questions.fields import FinalLabel, TypeKey, with_keys

routes = Routes("Adjudicating")

ADJUDICATORS = (Role.ADJUDICATOR,)


class OpenDisputesQuery(serializers.Serializer):
    type = Text(help_text="A type's key.")
    split = serializers.ChoiceField(Split.values, required=False)
    cause = serializers.ChoiceField([*Dispute.values, Origin.VOTED.value], required=False)
    order = serializers.ChoiceField(Order.values, default=Order.CONFIDENT.value)


class ClaimDisputesSerializer(OpenDisputesQuery):
    count = Whole(1, MOST_CLAIMED, default=1, help_text="How many items to hold.")


class DisputesQuery(OpenDisputesQuery):
    decided = serializers.BooleanField(default=False, help_text="Your own decisions instead.")


class StandingAnswerSerializer(JudgmentSerializer):
    member = PersonSerializer(allow_null=True, help_text="Null for a label from a file.")


class LabelledSerializer(serializers.ModelSerializer):
    label = FinalLabel()  # type: ignore[assignment]
    probability = serializers.SerializerMethodField(
        help_text="The machine's, of any option but the default. Null where there is no default."
    )
    machine_option = serializers.SerializerMethodField(
        help_text="For a choice or a scale: the machine's likeliest option."
    )
    confidence = serializers.FloatField(allow_null=True, help_text="The machine's, in that option.")

    def get_probability(self, item: Item) -> float | None:
        return item.probability if item.type.spec.default else None

    def get_machine_option(self, item: Item) -> str | None:
        return item.type.spec.name_of(item.machine_option) or None


class AdviceSerializer(serializers.Serializer):
    machine = serializers.CharField()
    value = serializers.CharField()
    spans = serializers.ListField(child=serializers.DictField())
    choice = serializers.CharField()
    probability = serializers.FloatField(allow_null=True)
    reason = serializers.CharField()


class DisputeSerializer(LabelledSerializer):
    type = TypeKey()
    proposition = PropositionSerializer()
    answers = serializers.SerializerMethodField()
    advice = serializers.SerializerMethodField(help_text="What LLMs and imported machines say.")
    last_judgment_id = serializers.SerializerMethodField()

    class Meta:
        model = Item
        fields = ["id", "type", "proposition", "state", "dispute", "label", "origin"]
        fields += ["probability", "machine_option", "confidence", "answers", "last_judgment_id"]
        fields += ["advice"]

    @extend_schema_field(AdviceSerializer(many=True))
    def get_advice(self, item: Item) -> Any:
        return [
            item.type.spec.with_names(it.answer)
            | {"machine": it.machine.name, "probability": it.probability, "reason": it.reason}
            for it in advice_on([item])[item.pk]
        ]

    @extend_schema_field(StandingAnswerSerializer(many=True))
    def get_answers(self, item: Item) -> Any:
        history = sorted(item.judgments.all(), key=lambda each: each.pk)
        answers = standing(history, item.min_guideline_version)
        return StandingAnswerSerializer(answers, many=True).data

    def get_last_judgment_id(self, item: Item) -> int:
        return newest_judgments([item.pk])[item.pk]


class HeldDisputesSerializer(serializers.Serializer):
    disputes = DisputeSerializer(many=True)
    held_by_others = serializers.IntegerField(help_text="Counted when you were handed nothing.")


class DecisionSerializer(SubmissionSerializer):
    value = serializers.CharField(
        help_text="An option's name. `withdrawn` undoes the decision that stands."
    )
    reason = Text(max_length=MAX_NOTE_CHARACTERS)
    last_judgment_id = Whole(required=False, help_text="Refuse if an answer has changed since.")
    may_overrule = serializers.BooleanField(
        default=False, help_text="Replace a colleague's decision, if there is one."
    )
    token = token_field()
    replaces = replaces_field("the decision")


class AdjudicationSerializer(StoredAnswerSerializer):
    reason = serializers.CharField()


class MarksQuery(serializers.Serializer):
    ruled = serializers.BooleanField(default=False, help_text="Your own rulings instead.")


class PersonsMarkSerializer(MarkSerializer):
    member = PersonSerializer()
    ruled_by = PersonSerializer(allow_null=True)
    reason = serializers.CharField()


class MarkedSerializer(serializers.Serializer):
    proposition = PropositionSerializer(source="*")
    marks = PersonsMarkSerializer(many=True)


class RulingSerializer(serializers.Serializer):
    ruling = serializers.ChoiceField(
        rulings.RULINGS, help_text="`upheld` leaves the proposition out. `open` undoes a ruling."
    )
    reason = Text(max_length=MAX_NOTE_CHARACTERS)


def _with_answers(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.select_related("proposition", "type").prefetch_related("judgments__member")


@routes.get("disputes/", ADJUDICATORS, query=DisputesQuery, reply=DisputeSerializer, paged=True)
def list_disputes(member: Member, query: dict[str, Any]) -> QuerySet[Item]:
    """List the items that you may decide."""
    return _with_answers(disputes(member, DisputeFilter(**query)))


@routes.post(
    "disputes/claim/", ADJUDICATORS, body=ClaimDisputesSerializer, reply=HeldDisputesSerializer
)
def take_disputes(member: Member, body: dict[str, Any]) -> dict[str, Any]:
    """Take disputes that no colleague holds.

    The reply is all that you hold, and asking again renews the leases.
    """
    count = body.pop("count")
    offered = list(disputes(member, DisputeFilter(**body)).values_list("pk", flat=True))
    ids = actions.claim_disputes(member, offered, count)
    items = _with_answers(Item.objects.all()).in_bulk(ids)
    held = [items[pk] for pk in ids if pk in items]
    return {"disputes": held, "held_by_others": 0 if ids else len(offered)}


@routes.get("disputes/<int:item_id>/", ADJUDICATORS, reply=DisputeSerializer)
def get_dispute(member: Member, item_id: int) -> Item:
    """Get one disputed or final item."""
    return get_object_or_404(_with_answers(disputes(member, DisputeFilter(item=item_id))))


@routes.post(
    "disputes/<int:item_id>/decision/",
    ADJUDICATORS,
    body=DecisionSerializer,
    reply=AdjudicationSerializer,
)
def adjudicate(member: Member, item_id: int, body: dict[str, Any]) -> Adjudication:
    """Decide a disputed item, or overrule a final one."""
    spec = item_to_decide(member, item_id).type.spec
    decision = Submission.of(**with_keys(spec, body))
    if decision.answer.status == UNSURE:
        raise ParseError(actions.must_be_an_option(spec))
    return actions.adjudicate(member, item_id, decision)


@routes.get("marks/", ADJUDICATORS, query=MarksQuery, reply=MarkedSerializer, paged=True)
def list_marks(member: Member, query: dict[str, Any]) -> QuerySet[Proposition]:
    """List the texts that are marked as not a proposition, on which you may rule."""
    return ruled_by(member) if query["ruled"] else to_rule_on(member)


@routes.post(
    "marks/<int:proposition_id>/ruling/",
    ADJUDICATORS,
    body=RulingSerializer,
    reply=MarkedSerializer,
)
def rule(member: Member, proposition_id: int, body: dict[str, Any]) -> Proposition:
    """Uphold or reject the marks on a proposition."""
    return rulings.rule(member, proposition_id, **body).proposition
