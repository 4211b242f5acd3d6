from django.urls import include, path

from skill.board.views import public, settings

PAGES: list[tuple[str, str, public.Page, dict[str, str]]] = [
    ("", "", public.leaderboard, {"tab": "people"}),
    ("pairs/", "-pairs", public.leaderboard, {"tab": "pairs"}),
    ("people/<int:debater_id>/", "-person", public.person, {}),
    ("head-to-head/", "-head-to-head", public.head_to_head, {}),
]
for_visitors = [
    path(address, public.for_visitors(page), given, f"board{name}")
    for address, name, page, given in PAGES
]
for_admins = [
    path("", settings.board_settings, name="skill-board"),
    path("off/", settings.turn_off, name="skill-board-off"),
    path("new-address/", settings.renew, name="skill-board-renew"),
    path("hide/<int:debater_id>/", settings.hide, name="skill-board-hide"),
    *(
        path(f"preview/{address}", public.as_preview(page), given, f"board-preview{name}")
        for address, name, page, given in PAGES
    ),
]

urlpatterns = [
    path("b/<slug:board_token>/", include(for_visitors)),
    path("p/<slug:slug>/skill/board/", include(for_admins)),
]
