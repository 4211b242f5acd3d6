"""The tournaments of an import. The caller holds the league's lock."""

from collections.abc import Hashable, Iterable

from django.db.models import Max

from annotation.common.batches import batches
from annotation.projects.models import Project
from skill.importing.queries.known import KnownFile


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
