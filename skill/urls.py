from django.urls import include, path

from skill.debates.views import debates, people
from skill.importing import views as imports
from skill.league.views import settings
from skill.overview import views as overview
from skill.ratings.views import debaters, evaluation, head_to_head, leaderboard
from skill.tournaments import views as tournaments

pages = [
    path("", leaderboard.standings, name="skill"),
    path("overview/", overview.overview, name="skill-overview"),
    path("leaderboard.csv", leaderboard.download, name="skill-csv"),
    path("debaters/names/", debaters.names, name="skill-names"),
    path("debaters/<int:debater_id>/", debaters.debater, name="skill-debater"),
    path("debaters/<int:debater_id>/merge/", people.merge, name="skill-merge"),
    path("debaters/<int:debater_id>/unmerge/", people.unmerge, name="skill-unmerge"),
    path("debaters/<int:debater_id>/rename/", people.rename, name="skill-rename"),
    path("debaters/<int:debater_id>/split/", people.split, name="skill-split"),
    path("debaters/<int:debater_id>/unsplit/", people.unsplit, name="skill-unsplit"),
    path("debaters/<int:debater_id>/dismiss/", people.dismiss, name="skill-dismiss"),
    path("debaters/duplicates/", people.duplicates, name="skill-duplicates"),
    path("teams/", leaderboard.teams, name="skill-teams"),
    path("teams.csv", leaderboard.download_teams, name="skill-teams-csv"),
    path("teams/<slug:people>/", debaters.team, name="skill-team"),
    path("head-to-head/", head_to_head.versus, name="skill-head-to-head"),
    path("debates/", debates.debates, name="skill-debates"),
    path("debates/new/", debates.add, name="skill-add-debate"),
    path("debates/send/", debates.send, name="skill-send"),
    path("debates/<int:debate_id>/", debates.debate, name="skill-debate"),
    path("debates/<int:debate_id>/correct/", debates.correct, name="skill-correct-debate"),
    path("debates/<int:debate_id>/delete/", debates.delete, name="skill-delete-debate"),
    path("turn-of/<int:proposition_id>/", debates.turn, name="skill-turn"),
    path("tournaments/", tournaments.tournaments, name="skill-tournaments"),
    path("tournaments/order/", tournaments.arrange, name="skill-tournament-order"),
    path("tournaments/<int:tournament_id>/", tournaments.tournament, name="skill-tournament"),
    path("evaluation/", evaluation.evaluation, name="skill-evaluation"),
    path("import/", imports.imports, name="skill-import"),
    path("import/uploads/<int:debate_upload_id>/", imports.upload, name="skill-upload"),
    path(
        "import/uploads/<int:debate_upload_id>/discard/",
        imports.discard,
        name="skill-upload-discard",
    ),
    path("import/piece/", imports.piece, name="skill-upload-piece"),
    path("import/<int:debate_import_id>/take-back/", imports.take_back, name="skill-take-back"),
    path("settings/", settings.league_settings, name="skill-settings"),
    path("settings/word-list/", settings.word_list, name="skill-word-list"),
]

urlpatterns = [path("p/<slug:slug>/skill/", include(pages))]
