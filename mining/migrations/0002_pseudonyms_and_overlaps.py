import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("folders", "0001_initial"),
        ("mining", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ClientLink",
            fields=[
                (
                    "digest",
                    models.BigIntegerField(
                        help_text="Keyed with `ClientLinkKey`.", primary_key=True, serialize=False
                    ),
                ),
                ("pseudonym", models.BigIntegerField()),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="ClientLinkKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="LogOverlap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_search_id", models.BigIntegerField(db_index=True)),
                ("last_search_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="MinedCommunity",
            fields=[
                (
                    "folder",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="folders.folder",
                    ),
                ),
                ("terms", models.JSONField()),
                (
                    "shown_terms",
                    models.JSONField(help_text="Those that were not hidden at the last rewrite."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UserPseudonym",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("value", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="authority",
            name="is_deleted",
            field=models.BooleanField(default=False, help_text="It is purged once no run uses it."),
        ),
        migrations.AddField(
            model_name="vocabulary",
            name="edges",
            field=models.JSONField(
                help_text="Like `pairs`, but all that reach the threshold. Null from 0.1.0.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="log",
            name="databases",
            field=models.JSONField(blank=True, default=list, help_text="Empty text for unnamed."),
        ),
        migrations.AlterField(
            model_name="run",
            name="authority",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="mining.authority",
            ),
        ),
        migrations.AddField(
            model_name="logoverlap",
            name="log",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="overlaps",
                to="mining.log",
            ),
        ),
        migrations.AddField(
            model_name="minedcommunity",
            name="saved_search",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="folders.item",
            ),
        ),
    ]
