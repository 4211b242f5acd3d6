from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from annotation.common.files.sources import Source
from annotation.jobs.commands import ArgumarkCommand
from annotation.projects.queries import project_named
from skill.league.actions.settings import change_settings, set_word_list, use_word_list
from skill.league.models import League
from skill.league.queries import league_of
from skill.stats.word_lists import LIST_NAMES

RULES = {"paper": League.Rule.WINNER, "points": League.Rule.POINTS}


class Command(ArgumarkCommand):
    help = "Show or change the winner rule, the experiments' minimum and the word lists."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--winner-rule", choices=list(RULES))
        parser.add_argument("--min-debates", type=int, metavar="N", help="for the experiments")
        for name in LIST_NAMES:
            option = f"--{name.replace('_', '-')}"
            parser.add_argument(option, metavar="FILE", help="your own list, or `open`")

    def handle(self, project: str, **given: Any) -> None:
        found = project_named(project)
        with transaction.atomic():
            change_settings(found, RULES.get(given["winner_rule"]), given["min_debates"])
            for name in LIST_NAMES:
                if given[name] == "open":
                    set_word_list(found, name, None)
                elif given[name]:
                    use_word_list(found, name, source := Source.of(given[name]))
                    self.print_problems((), source.report.warnings)
        league = league_of(found)
        self.stdout.write(f"Winner rule: {league.get_rule_display()}")
        self.stdout.write(f"Debates that each debater needs in experiments: {league.least_career}")
        for name, title in LIST_NAMES.items():
            own = league.word_lists.get(name)
            self.stdout.write(f"{title}: {'the open list' if own is None else f'{len(own):,} own'}")
