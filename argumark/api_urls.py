"""Version 1 of the API. The order here is the order of the documentation."""

from django.contrib.auth.decorators import login_not_required
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt

from annotation.api import (
    analyses,
    disputes,
    exports,
    guidelines,
    imports,
    jobs,
    people,
    projects,
    propositions,
    quality,
    rounds,
    team,
    work,
)
from annotation.api.errors import no_such_route
from annotation.api.schema import schema
from mlworker.api import machine
from skill.api import debates, ratings

urlpatterns = [
    path("schema/", schema, name="api-schema"),
    *projects.routes.urls,
    *people.routes.urls,
    *imports.routes.urls,
    *propositions.routes.urls,
    *guidelines.routes.urls,
    *rounds.routes.urls,
    *machine.routes.urls,
    *team.routes.urls,
    *work.routes.urls,
    *disputes.routes.urls,
    *quality.routes.urls,
    *analyses.routes.urls,
    *exports.routes.urls,
    *debates.routes.urls,
    *ratings.routes.urls,
    *jobs.routes.urls,
    re_path("", csrf_exempt(login_not_required(no_such_route))),
]
