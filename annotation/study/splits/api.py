from typing import Any

from rest_framework import serializers

from annotation.common.api.fields import SeenSerializer, Whole
from annotation.projects.models import Member
from annotation.projects.routes import ADMINS, Routes
from annotation.study.overview.queries import Stages, stages_of
from annotation.study.splits import actions
from annotation.study.splits.actions import MAX_OVERLAP, MAX_SEED, SplitPlan, split_corpus

routes = Routes("Projects")


class SplitSerializer(SeenSerializer):
    training_share = serializers.FloatField(
        min_value=0, max_value=1, default=SplitPlan.training_share
    )
    eval_share = serializers.FloatField(min_value=0, max_value=1, default=SplitPlan.eval_share)
    training_cap = Whole(default=SplitPlan.training_cap)
    eval_cap = Whole(default=SplitPlan.eval_cap)
    seed = Whole(0, MAX_SEED, default=SplitPlan.seed)
    overlap = Whole(1, MAX_OVERLAP, required=False, help_text="By default, the project's setting.")
    round_size = Whole(
        1, required=False, help_text="Open only a first round of this size, and let eval wait."
    )


@routes.post("split/", ADMINS, body=SplitSerializer, reply=Stages)
def split(member: Member, body: dict[str, Any]) -> Stages:
    """Split the corpus into training, eval and heldout.

    `seen` comes from the stages, as for taking the split back.
    """
    seen = body.pop("seen", "")
    split_corpus(member.project, SplitPlan(**body), seen=seen)
    return stages_of(member.project)


class ShortWaySerializer(SeenSerializer):
    seed = Whole(0, MAX_SEED, default=SplitPlan.seed)


@routes.post("split/short-way/", ADMINS, body=ShortWaySerializer, reply=Stages)
def start_short_way(member: Member, body: dict[str, Any]) -> Stages:
    """Split off a small eval and open one round of 50. The rest is heldout."""
    actions.start_short_way(member.project, **body)
    return stages_of(member.project)


@routes.post("split/take-back/", ADMINS, body=SeenSerializer, reply=Stages)
def take_back_split(member: Member, body: dict[str, Any]) -> Stages:
    """Take back the split, before the first answer."""
    actions.take_back_split(member.project, **body)
    return stages_of(member.project)
