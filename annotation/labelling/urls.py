from django.urls import path

from annotation.labelling.adjudication import views as adjudication
from annotation.labelling.review import views as review
from annotation.labelling.views import marks, my_answers, sync, work
from annotation.labelling.votes import views as votes

urlpatterns = [
    path("work/", work.queues, name="queues"),
    path("work/annotate/", work.annotate, name="annotate"),
    path("work/review/", review.review, name="review"),
    path("work/history/", my_answers.history, name="work-history"),
    path("work/history/<int:assignment_id>/", my_answers.revise, name="work-revise"),
    path("work/history/<int:assignment_id>/unmark/", my_answers.unmark, name="work-unmark"),
    path("work/sync/", sync.sync, name="work-sync"),
    path("work/status/", sync.status, name="work-status"),
    path("work/context/", work.context, name="work-context"),
    path("work/guidelines/", work.guidelines, name="work-guidelines"),
    path("work/proposal/", work.proposal, name="work-proposal"),
    path("votes/", votes.page, name="votes"),
    path("votes/preview/", votes.preview, name="votes-preview"),
    path("adjudicate/", adjudication.page, name="adjudicate"),
    path("adjudicate/marks/", marks.marks, name="marks"),
    path("adjudicate/marks/<int:proposition_id>/", marks.rule, name="rule-on-mark"),
    path("adjudicate/sync/", adjudication.sync, name="adjudicate-sync"),
    path("adjudicate/context/", adjudication.context, name="adjudicate-context"),
]
