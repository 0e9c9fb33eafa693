from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("mining", "0003_convert_searches")]

    operations = [
        migrations.RemoveIndex(model_name="loggedsearch", name="loaded_again"),
        migrations.RemoveField(model_name="loggedsearch", name="also_in"),
        migrations.RemoveField(model_name="log", name="may_name_gateway"),
    ]
