"""The tournaments of an import. The caller holds the league's lock."""

from collections.abc import Hashable, Iterable, Mapping

from django.db.models import Max

from annotation.common.batches import batches
from annotation.projects.models import Project
from skill.formats.cells import Cells
from skill.importing.queries.known import KnownFile
from skill.models import Debate, Tournament


def store_tournaments(project: Project, files: Iterable[KnownFile]) -> None:
    """A new one comes after all the others."""
    ids: dict[Hashable, int] = {}
    for file in files:
        if (key := file.tournament) is None:
            continue
        if not isinstance(key, int) and key not in ids:
            last = project.tournaments.aggregate(last=Max("position"))["last"] or 0
            name = file.rows[0].get("event") or file.name[:200]
            ids[key] = project.tournaments.create(name=name, position=last + 1).pk
        for some in batches(debate.pk for debate in file.debates):
            project.debates.filter(pk__in=some, tournament=None).update(
                tournament=ids.get(key, key)
            )


def follow_events(changes: Mapping[int, tuple[Cells, Cells]]) -> None:
    """A tournament has the name that its files give it. Without one, its debates are in none."""
    events = {pk: (old["event"], new["event"]) for pk, (old, new) in changes.items()}
    for old, new in set(events.values()):
        for ids in batches(pk for pk, both in events.items() if old != new and both == (old, new)):
            if new:
                Tournament.objects.filter(debates__in=ids, name=old).update(name=new)
            else:
                Debate.objects.filter(pk__in=ids).update(tournament=None)
