"""PostgreSQL counts items from an index only on pages that are unchanged since the last vacuum.

Work comes in shuffled order, so answering a fiftieth of the items changes most pages, and by
default a vacuum waits for a fifth.
"""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def vacuum_sooner(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE annotation_item SET (autovacuum_vacuum_scale_factor = 0.002)")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [migrations.RunPython(vacuum_sooner, migrations.RunPython.noop)]
