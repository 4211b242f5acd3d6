from django.urls import path

from annotation.study.checks import views as checks
from annotation.study.deletion import views as deletion
from annotation.study.guidelines import question_views as questions
from annotation.study.guidelines import views as guidelines
from annotation.study.overview import views as overview
from annotation.study.propositions import edit_views as edits
from annotation.study.propositions import views as propositions
from annotation.study.rounds import views as rounds
from annotation.study.settings import views as settings
from annotation.study.splits import views as splits
from annotation.study.team import views as team

urlpatterns = [
    path("", overview.overview, name="project"),
    path("stages/", overview.stages, name="stages"),
    path("settings/delete/", deletion.delete, name="project-delete"),
    path("split/", splits.split, name="split"),
    path("guidelines/", guidelines.guideline, name="guidelines"),
    # No type's key has a hyphen.
    path("guidelines/all-types/", questions.all_types, name="types"),
    path("guidelines/question-preview/", questions.preview, name="type-preview"),
    path("guidelines/<slug:key>/", guidelines.guideline, name="guideline"),
    path("guidelines/<slug:key>/changes/", guidelines.compare, name="guideline-changes"),
    path("guidelines/<slug:key>/edit/", guidelines.edit, name="guideline-edit"),
    path("guidelines/<slug:key>/preview/", guidelines.preview, name="guideline-preview"),
    path("guidelines/<slug:key>/queue-again/", guidelines.again, name="queue-again"),
    path("guidelines/<slug:key>/rename/", questions.change, name="type-rename"),
    path("guidelines/<slug:key>/retire/", questions.retire, name="type-retire"),
    path("guidelines/<slug:key>/restore/", questions.restore, name="type-restore"),
    path("guidelines/<slug:key>/delete/", questions.delete, name="type-delete"),
    path("split/short-way/", splits.short_way, name="short-way"),
    path("split/take-back/", splits.take_back, name="split-take-back"),
    path("rounds/", rounds.rounds, name="rounds"),
    path("rounds/eval/", rounds.start_eval, name="open-eval"),
    path("rounds/<int:number>/", rounds.discuss, name="round"),
    path("rounds/<int:number>/close/", rounds.close, name="close-round"),
    path("rounds/examples/<int:item_id>/", rounds.example, name="add-example"),
    path("team/", team.team, name="team"),
    path("team/share/", team.share, name="share-work"),
    path("team/<int:member_id>/pause/", team.pause, {"is_paused": True}, name="pause"),
    path("team/<int:member_id>/resume/", team.pause, {"is_paused": False}, name="resume"),
    path("team/<int:member_id>/hand-on/", team.hand_on, name="hand-on"),
    path("team/<int:member_id>/set-aside/", team.set_aside, name="answers-set-aside"),
    path("team/<int:member_id>/put-back/", team.put_back, name="answers-put-back"),
    path("checks/", checks.checks, name="checks"),
    path("checks/share/", checks.share, name="check-share"),
    path("checks/<int:known_id>/explain/", checks.explain, name="known-explain"),
    path("checks/<int:known_id>/remove/", checks.forget, name="known-remove"),
    path("propositions/", propositions.propositions, name="propositions"),
    path("propositions/<int:proposition_id>/", propositions.proposition, name="proposition"),
    path("propositions/<int:proposition_id>/merge/", edits.merge, name="proposition-merge"),
    path("propositions/<int:proposition_id>/split/", edits.split, name="proposition-split"),
    path("propositions/<int:proposition_id>/reword/", edits.reword, name="proposition-reword"),
    path(
        "propositions/<int:proposition_id>/leave-out/",
        edits.leave_out,
        name="proposition-leave-out",
    ),
    path(
        "propositions/<int:proposition_id>/put-back/", edits.put_back, name="proposition-put-back"
    ),
    path("propositions/<int:proposition_id>/undo/", edits.undo, name="proposition-undo"),
    path("settings/", settings.settings, name="settings"),
]
