"""How the propositions of the rounds were drawn, where that makes figures need weights."""

from annotation.common.chances import Draw
from annotation.corpus.models import Split
from annotation.labelling.models import Item, Round
from annotation.projects.models import Project


def weighted_rounds(project: Project) -> list[Round]:
    """All rounds if any of them favoured likely positives, and otherwise none."""
    rounds = list(project.rounds.defer("from_heldout"))
    return rounds if any(each.is_enriched for each in rounds) else []


def draws_of(project: Project) -> dict[int, Draw]:
    """By proposition id. Empty if every round was a plain random sample."""
    rounds = {each.pk: each for each in weighted_rounds(project) if each.size}
    if not rounds:
        return {}
    items = Item.objects.filter(project=project, split=Split.TRAINING, round__in=rounds)
    rows = items.values_list("proposition", "round", "proposition__chance").distinct()
    return {pk: _draw(rounds[round_id], chance) for pk, round_id, chance in rows}


def undrawn_count(draws: dict[int, Draw]) -> int:
    """How many propositions the last round left."""
    last = max(draws.values())
    return last.pool - last.size


def _draw(of_round: Round, chance: float | None) -> Draw:
    """A study's file may have withheld the chance."""
    pool = max(of_round.pool or 0, of_round.size)
    return Draw(of_round.number, pool, of_round.size, chance or of_round.size / pool)
