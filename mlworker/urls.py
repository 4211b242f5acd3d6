from django.urls import include, path

from mlworker.views import estimates, machine, others, runs, sampling, ways

pages = [
    path("", machine.machine, name="machine"),
    path("borrow/", machine.borrow, name="machine-borrow"),
    path("unaided/", machine.hand_out_unaided, name="machine-unaided"),
    path("take-back/", machine.take_back, name="machine-take-back"),
    path("end-stage-1/", machine.end_stage, name="machine-end-stage"),
    path("audit/", machine.audit, name="machine-audit"),
    path("audit/lower-k/", machine.lower_k, name="machine-lower-k"),
    path("finish/", ways.finish, name="finish"),
    path("audit/finish/", machine.finish, name="machine-finish"),
    path("others/", others.others, name="machine-others"),
    path("others/<int:machine_id>/measure/", others.measure, name="machine-measure"),
    path("runs/", runs.runs, name="machine-runs"),
    path("runs/<int:run_id>/", runs.run_page, name="machine-run"),
    path("runs/<int:run_id>/at-k/", runs.figures_at_k, name="machine-at-k"),
    path("runs/<int:run_id>/apply/", runs.apply, name="machine-apply"),
    path("runs/<int:run_id>/score/", runs.score, name="machine-score"),
    path("runs/<int:run_id>/prune/", runs.prune, name="machine-prune"),
]

estimating = [
    path("", estimates.estimates, name="estimates"),
    path("sample/", sampling.planner, name="estimates-plan"),
    path("sample/draw/", sampling.draw, name="estimates-draw"),
    path("sample/take-back/", sampling.take_back, name="estimates-take-back"),
    path("score/", sampling.score, name="estimates-score"),
]

urlpatterns = [
    path("p/<slug:slug>/machine/", include(pages)),
    path("p/<slug:slug>/analyses/estimates/", include(estimating)),
]
