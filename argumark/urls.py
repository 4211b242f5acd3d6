from django.urls import include, path

from argumark.api.schema import reference

urlpatterns = [
    path("p/<slug:slug>/", include("annotation.labelling.urls")),
    path("", include("annotation.accounts.urls")),
    path("", include("annotation.projects.urls")),
    path("", include("annotation.jobs.urls")),
    path("p/<slug:slug>/", include("annotation.analyses.urls")),
    path("p/<slug:slug>/", include("annotation.quality.urls")),
    path("p/<slug:slug>/", include("annotation.study.urls")),
    path("", include("annotation.participants.urls")),
    path("", include("annotation.importing.urls")),
    path("", include("annotation.publishing.urls")),
    path("", include("annotation.sample.urls")),
    path("", include("mlworker.urls")),
    path("", include("mlworker.llm.urls")),
    path("", include("skill.urls")),
    path("", include("skill.board.urls")),
    path("api/docs/", reference, name="api-docs"),
    path("api/v1/", include("argumark.api.urls")),
]

handler400 = "annotation.common.pages.returning.bad_request"
handler500 = "annotation.jobs.views.health.server_error"
