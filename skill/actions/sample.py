"""A small made-up league, for the sample project."""

from pathlib import Path
from tempfile import TemporaryDirectory

from annotation.formats.sources import Source
from annotation.models import Member, Project
from skill.actions.imports import import_debates
from skill.synthetic.corpus import write_corpus
from skill.synthetic.plan import Plan

SAMPLE_LEAGUE = Plan(
    debates=900, debaters=90, years=4, words_per_turn=70, language_effect=1.0, improvement=0.5
)


def add_sample_league(project: Project, by: Member | None = None) -> None:
    """Import it, marked synthetic, and queue its ratings. Calling this again adds nothing."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "synthetic-league.json"
        with path.open("w", encoding="utf-8") as file:
            write_corpus(file, SAMPLE_LEAGUE)
        import_debates(project, [Source.of(path)], by=by)
