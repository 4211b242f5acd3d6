from argparse import ArgumentParser
from typing import Any

from django.db.models import QuerySet

from skill.league.queries import league_of
from skill.management.base import RatedCommand
from skill.ratings.queries.leaderboard import leaderboard, leaderboard_csv
from skill.ratings.queries.teams import team_board, team_board_csv

ROWS_SHOWN = 20
KEYS = ("elo", "skill", "skill_sd", "debates", "wins")


class Command(RatedCommand):
    help = "Print the leaderboard of debaters. Ratings that are out of date are renewed first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        whole = parser.add_mutually_exclusive_group()
        whole.add_argument("--json", action="store_true", help="print every row as JSON")
        whole.add_argument("--csv", action="store_true", help="print every row as CSV")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--teams", action="store_true", help="list teams in place of people")
        which.add_argument("--category", default="", help="only those who debated in it")
        parser.add_argument("--min-debates", type=int, default=1, metavar="N")

    def handle(self, project: str, teams: bool, **given: Any) -> None:
        league, least = league_of(self.rated_project(project)), given["min_debates"]
        who, as_csv = ("team", team_board_csv) if teams else ("debater", leaderboard_csv)
        ratings: QuerySet[Any] = (
            team_board(league, min_debates=least)
            if teams
            else leaderboard(league, category=given["category"], min_debates=least)
        )
        if given["json"]:
            rows = ratings.iterator(2_000)
            self.print_json([{who: str(row), **{k: getattr(row, k) for k in KEYS}} for row in rows])
        elif given["csv"]:
            self.stdout.write("".join(as_csv(ratings)), ending="")
        elif top := list(ratings[:ROWS_SHOWN]):
            self.stdout.write(f"Rank  Skill    SD   Elo  Debates  Wins  {who.capitalize()}")
            for each in top:
                self.stdout.write(
                    f"{each.rank:4}  {each.skill:5.0f}  {each.skill_sd:4.0f}  {each.elo:4.0f}  "
                    f"{each.debates:7}  {each.wins:4}  {each}"
                )
            self.stdout.write(f"{len(top)} of {ratings.count():,}. --csv or --json gives them all.")
        elif teams:
            self.stdout.write("No rated teams. They come from entry lists or speakers' names.")
        else:
            self.stdout.write("No rated debaters. `argumark import-debates` adds debates.")
