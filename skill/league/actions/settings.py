"""The winner rule, the experiments' minimum and a project's own word lists."""

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.common.files.limits import MEGABYTE
from annotation.common.files.sources import Source
from annotation.common.seen import check_seen
from annotation.projects.models import Member, Project
from skill.league.actions.changes import lock_league, note_change
from skill.league.models import League
from skill.league.queries import settings_state, word_list_state
from skill.stats.word_lists import LIST_NAMES, list_entry

MAX_LEAST_CAREER = 100
MAX_LIST_BYTES = MEGABYTE
MAX_PHRASE_WORDS = 8


@transaction.atomic
def change_settings(
    project: Project,
    rule: str | None = None,
    least_career: int | None = None,
    by: Member | None = None,
    seen: str = "",
) -> League:
    """A setting that is not given stays as it is."""
    league = lock_league(project)
    rule = league.rule if rule is None else rule
    least_career = league.least_career if least_career is None else least_career
    if rule not in League.Rule.values:
        raise Refusal(f"The winner rule is {' or '.join(League.Rule.values)}.")
    if not 1 <= least_career <= MAX_LEAST_CAREER:
        raise Refusal(f"The experiments’ minimum is 1 to {MAX_LEAST_CAREER} debates.")
    if (rule, least_career) != (league.rule, league.least_career):
        check_seen(seen, settings_state(league))
        league.rule, league.least_career = rule, least_career
        note_change(league, by)
    return league


def use_word_list(
    project: Project, name: str, source: Source, by: Member | None = None, seen: str = ""
) -> int:
    """Replace an open list by a file with one word or phrase a line. Returns their number."""
    source.check_size(MAX_LIST_BYTES)
    entries = set()
    with source.open_text() as file:
        for line, text in enumerate(file, 1):
            entry = list_entry(text)
            is_row = any(mark in text.partition("#")[0].strip(" \t\r\n,;") for mark in "\t,;")
            if is_row or entry.count(" ") >= MAX_PHRASE_WORDS:
                cause = f"a line holds one word, or one phrase of up to {MAX_PHRASE_WORDS} words."
                raise source.refusal(cause, line)
            entries.add(entry)
    entries.discard("")
    if not entries and name != "function_words":
        raise source.refusal("it holds no words.")
    set_word_list(project, name, sorted(entries), by, seen)
    return len(entries)


@transaction.atomic
def set_word_list(
    project: Project, name: str, entries: list[str] | None, by: Member | None = None, seen: str = ""
) -> None:
    """With None for `entries`, the open list is used."""
    if name not in LIST_NAMES:
        raise Refusal(f"There is no word list “{name}”. They are: {', '.join(LIST_NAMES)}.")
    league = lock_league(project)
    if league.word_lists.get(name) != entries:
        check_seen(seen, word_list_state(league, name))
        league.word_lists.pop(name, None)
        league.word_lists |= {} if entries is None else {name: entries}
        note_change(league, by)
