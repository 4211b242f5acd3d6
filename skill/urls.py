from django.urls import include, path

from skill.debates.views import debaters, debates
from skill.importing import views as imports
from skill.league.views import settings
from skill.overview import views as overview
from skill.ratings.views import evaluation, leaderboard
from skill.tournaments import views as tournaments

pages = [
    path("", leaderboard.standings, name="skill"),
    path("overview/", overview.overview, name="skill-overview"),
    path("leaderboard.csv", leaderboard.download, name="skill-csv"),
    path("debaters/names/", debaters.names, name="skill-names"),
    path("debaters/<int:debater_id>/", debaters.debater, name="skill-debater"),
    path("debaters/<int:debater_id>/merge/", debaters.merge, name="skill-merge"),
    path("debaters/<int:debater_id>/unmerge/", debaters.unmerge, name="skill-unmerge"),
    path("debaters/<int:debater_id>/rename/", debaters.rename, name="skill-rename"),
    path("head-to-head/", debaters.versus, name="skill-head-to-head"),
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
