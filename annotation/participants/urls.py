from django.urls import include, path

from annotation.participants.views import links, steps, work

# All that a participant can reach.
taking_part = [
    path("", steps.study, name="study"),
    path("declined/", steps.declined, name="study-declined"),
    path("read/", steps.read, name="study-read"),
    path("question/<int:number>/", steps.question, name="study-question"),
    path("later/", steps.later, name="study-later"),
    path("resume/<slug:token>/", steps.resume, name="study-resume"),
    path("leave/", steps.leave, name="study-leave"),
    path("sync/", work.sync, name="study-sync"),
    path("status/", work.status, name="study-status"),
    path("context/", work.context, name="study-context"),
    path("guidelines/", work.guidelines, name="study-guidelines"),
]

managing = [
    path("", links.links, name="study-links"),
    path("<int:link_id>/", links.link, name="study-link"),
    path("<int:link_id>/change/", links.change, name="study-link-change"),
    path("<int:link_id>/close/", links.close, {"is_closed": True}, name="study-link-close"),
    path("<int:link_id>/open/", links.close, {"is_closed": False}, name="study-link-open"),
    path("<int:link_id>/fill-pool/", links.fill, name="study-link-fill"),
    path("<int:link_id>/participants.csv", links.payments, name="study-link-payments"),
    path("people/<int:participant_id>/", links.participant, name="participant"),
    path("people/<int:participant_id>/resume-link/", links.renew, name="participant-renew"),
]

urlpatterns = [
    path("s/<slug:study>/", include(taking_part)),
    path("p/<slug:slug>/participants/", include(managing)),
]
