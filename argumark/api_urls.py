"""Version 1 of the API. The order here is the order of the documentation."""

from django.contrib.auth.decorators import login_not_required
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt

from annotation.api import analyses, guidelines, jobs, people, projects, propositions
from annotation.api.errors import no_such_route
from annotation.api.schema import schema
from mlworker.api import machine

urlpatterns = [
    path("schema/", schema, name="api-schema"),
    *projects.routes.urls,
    *people.routes.urls,
    *propositions.routes.urls,
    *guidelines.routes.urls,
    *machine.routes.urls,
    *analyses.routes.urls,
    *jobs.routes.urls,
    # end of routes
    re_path("", csrf_exempt(login_not_required(no_such_route))),
]
