from collections import defaultdict
from typing import Any

from django.db import migrations, models


def make_tournaments(apps: Any, editor: Any) -> None:
    """A name that comes again after 120 days is the next edition. No debate changes its place."""
    debates, tournaments = (apps.get_model("skill", n).objects for n in ("Debate", "Tournament"))
    rows = debates.filter(tournament=None).exclude(event="").order_by("moment", "position")
    latest: dict[Any, int] = {}
    last_days: dict[Any, Any] = {}
    members: dict[int, list[int]] = defaultdict(list)
    for pk, project, event, date in list(rows.values_list("pk", "project", "event", "date")):
        key = project, event.casefold()
        if key not in latest or (date and (date - last_days.get(key, date)).days > 120):
            made = tournaments.create(project_id=project, name=event, position=len(members) + 1)
            latest[key] = made.pk
        if date:
            last_days[key] = date
        members[latest[key]].append(pk)
    for tournament, ids in members.items():
        for start in range(0, len(ids), 500):
            debates.filter(pk__in=ids[start : start + 500]).update(tournament=tournament)


class Migration(migrations.Migration):
    dependencies = [
        ("skill", "0009_ratings_of_teams_and_rooms"),
    ]

    operations = [
        migrations.AddField(
            model_name="tournament",
            name="is_placed",
            field=models.BooleanField(db_default=False),
        ),
        migrations.RunPython(make_tournaments, migrations.RunPython.noop),
    ]
