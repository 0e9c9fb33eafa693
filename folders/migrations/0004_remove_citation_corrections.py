from django.db import migrations


class Migration(migrations.Migration):
    # That data migration moves the corrections to the references.
    dependencies = [
        ("exchange", "0004_references_from_citations"),
        ("folders", "0003_citation_key_usage"),
    ]
    operations = [migrations.RemoveField(model_name="citation", name="corrections")]
