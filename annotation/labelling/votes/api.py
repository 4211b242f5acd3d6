from typing import Any

from rest_framework import serializers

from annotation.common.api.fields import Seen
from annotation.common.seen import fingerprint
from annotation.labelling.votes import queries
from annotation.labelling.votes.actions import USUAL_CONFIDENCE, change_voting, check_voting
from annotation.projects.models import Member, Project
from annotation.projects.routes import ADMINS, Routes
from annotation.questions.models import UNANIMITY, PropositionType, VoteMethod
from annotation.questions.queries import active_types, types_named

routes = Routes("Voting")
METHODS = [each or UNANIMITY for each in VoteMethod.values]


class VoteRuleSerializer(serializers.Serializer[Any]):
    type = serializers.CharField(required=False, help_text="A question's key; by default all.")
    method = serializers.ChoiceField(METHODS)
    min_confidence = serializers.FloatField(
        required=False,
        help_text="0 settles every dispute. By default 0.7 for a majority, 0.99 for Dawid-Skene. "
        "It is not the chance of being right.",
    )
    most_answers = serializers.IntegerField(
        required=False, help_text="Up to so many for an item in doubt. 0 asks for no more."
    )


class VoteRuleChangeSerializer(VoteRuleSerializer):
    seen = Seen()


class QuestionVotesSerializer(VoteRuleSerializer):
    settled = serializers.IntegerField(help_text="Disputes that the vote settles.")
    left = serializers.IntegerField(help_text="Those that are left for the adjudicator.")
    asked_again = serializers.IntegerField(help_text="Those that wait for another answer.")


class VotingSerializer(serializers.Serializer[Any]):
    questions = QuestionVotesSerializer(many=True)
    seen = serializers.CharField()


@routes.get("voting/", ADMINS, reply=VotingSerializer)
def list_voting(member: Member) -> dict[str, Any]:
    """Get how each question's disputes are settled, and how many are."""
    return _stored(member.project)


@routes.get("voting/preview/", ADMINS, query=VoteRuleSerializer, reply=VotingSerializer)
def preview_voting(member: Member, query: dict[str, Any]) -> dict[str, Any]:
    """Count what a rule would settle, without saving it."""
    keys, method = _chosen(query)
    confidence = query.get("min_confidence", USUAL_CONFIDENCE[method])
    check_voting(member.project, method, confidence, query.get("most_answers", 0))
    rows = []
    for each in types_named(member.project, keys):
        most = query.get("most_answers", each.most_answers if method else 0)
        standing = queries.preview(each, method, [confidence], most)[0]
        rows.append(_row(each, method, confidence, most) | standing._asdict())
    return _reply(member.project, rows)


@routes.patch("voting/", ADMINS, body=VoteRuleChangeSerializer, reply=VotingSerializer)
def set_voting(member: Member, body: dict[str, Any]) -> dict[str, Any]:
    """Choose how disputes are settled. With over 5,000 of them, a job brings the counts up."""
    keys, method = _chosen(body)
    numbers = body.get("min_confidence"), body.get("most_answers")
    seen = body.get("seen", "")
    change_voting(member.project, method, *numbers, types=keys, seen=seen, by=member)
    return _stored(member.project)


def _chosen(given: dict[str, Any]) -> tuple[list[str], str]:
    keys = [given["type"]] if "type" in given else []
    return keys, "" if given["method"] == UNANIMITY else given["method"]


def _stored(project: Project) -> dict[str, Any]:
    rows = [
        _row(each, each.vote_method, each.min_confidence, each.most_answers)
        | queries.standing_of(each)._asdict()
        for each in active_types(project)
    ]
    return _reply(project, rows)


def _row(question: PropositionType, method: str, confidence: float, most: int) -> dict[str, Any]:
    rule = {"method": method or UNANIMITY, "min_confidence": confidence, "most_answers": most}
    return {"type": question.key, **rule}


def _reply(project: Project, rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {"questions": rows, "seen": fingerprint(queries.voting_state(project))}
