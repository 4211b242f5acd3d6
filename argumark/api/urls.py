"""Version 1 of the API. The order here is the order of the documentation."""

from django.contrib.auth.decorators import login_not_required
from django.urls import path, re_path
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

from annotation.common.api.errors import no_such_route
from argumark.api.schema import schema

MODULES = [
    "annotation.projects.api.projects",
    "annotation.sample.api",
    "annotation.study.overview.api",
    "skill.overview.api",
    "annotation.study.splits.api",
    "annotation.study.settings.api",
    "annotation.labelling.votes.api",
    "annotation.study.deletion.api",
    "annotation.projects.api.people",
    "annotation.importing.api",
    "annotation.study.propositions.api",
    "annotation.study.guidelines.question_api",
    "annotation.study.guidelines.api",
    "annotation.study.rounds.api",
    "mlworker.api",
    "mlworker.sample_api",
    "mlworker.llm.api",
    "mlworker.llm.site_api",
    "annotation.study.team.api",
    "annotation.study.checks.api",
    "annotation.participants.api",
    "annotation.labelling.api",
    "annotation.labelling.review.api",
    "annotation.labelling.adjudication.api",
    "annotation.quality.api",
    "annotation.quality.machines.api",
    "annotation.analyses.api",
    "annotation.publishing.api",
    "skill.debates.api.debates",
    "skill.debates.api.people",
    "skill.importing.api",
    "skill.ratings.api",
    "skill.board.api",
    "skill.tournaments.api",
    "annotation.jobs.api",
]
# Modules whose routes share an address share their section.
SECTIONS = dict.fromkeys(import_string(f"{module}.routes") for module in MODULES)

urlpatterns = [
    path("schema/", schema, name="api-schema"),
    *(url for section in SECTIONS for url in section.urls),
    re_path("", csrf_exempt(login_not_required(no_such_route))),
]
