from typing import Any

from django.db import migrations


def fill_rounds(apps: Any, schema_editor: Any) -> None:
    """Until now a round was kept only with its file."""
    rounds = {}
    for file in apps.get_model("skill", "ImportedFile").objects.order_by("id").iterator(1):
        if "round" in file.fields:
            column = file.fields.index("round")
            for pk, row in zip(file.debate_ids, file.rows, strict=True):
                if row[column] is not None:
                    rounds[pk] = " ".join(row[column].split())[:200]
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE skill_debate SET round = %s WHERE id = %s",
            [(name, pk) for pk, name in rounds.items()],
        )


class Migration(migrations.Migration):
    dependencies = [("skill", "0005_sides_and_tournaments")]

    operations = [migrations.RunPython(fill_rounds, migrations.RunPython.noop)]
