"""The tournaments of an import. The caller holds the league's lock."""

from collections.abc import Hashable, Iterable

from django.db.models import Max

from annotation.common.batches import batches
from annotation.projects.models import Project
from skill.importing.queries.known import KnownFile


def store_tournaments(project: Project, files: Iterable[KnownFile]) -> None:
    """Each folder or archive is one, even if another has its name. A new one comes last."""
    ids: dict[Hashable, int] = {}
    for file in files:
        if (key := file.tournament) is None:
            continue
        name = file.rows[0].get("event", "")
        if isinstance(key, int):
            if not project.debates.filter(tournament=key).exclude(event=name).exists():
                project.tournaments.filter(pk=key).update(name=name)
            ids[key] = key
        elif key not in ids:
            last = project.tournaments.aggregate(last=Max("position"))["last"] or 0
            ids[key] = project.tournaments.create(name=name, position=last + 1).pk
        for some in batches(debate.pk or 0 for debate in file.debates):
            project.debates.filter(pk__in=some, event=name).update(tournament=ids[key])
