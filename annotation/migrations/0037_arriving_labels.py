from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0036_arriving_imports")]

    operations = [
        migrations.RenameField("arrival", "first_id", "first_proposition"),
        migrations.RenameField("arrival", "last_id", "last_proposition"),
        *(
            migrations.AlterField("arrival", name, models.BigIntegerField(db_default=0))
            for name in ("first_proposition", "last_proposition")
        ),
        *(
            migrations.AddField("arrival", name, models.BigIntegerField(db_default=0))
            for name in ("first_item", "last_item", "first_judgment", "last_judgment")
        ),
        migrations.AddField("arrival", "new_members", models.JSONField(default=list)),
    ]
