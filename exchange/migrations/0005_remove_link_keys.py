from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("exchange", "0004_references_from_citations")]
    operations = [migrations.RemoveField(model_name="biblink", name="keys")]
