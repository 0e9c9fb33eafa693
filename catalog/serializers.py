from rest_framework import serializers

from catalog.models import Record


class CopySerializer(serializers.ModelSerializer[Record]):
    archive = serializers.CharField(source="archive.name")

    class Meta:
        model = Record
        fields = ("id", "archive", "url")


class RecordSerializer(serializers.ModelSerializer[Record]):
    archive = serializers.CharField(source="archive.name")
    sample = serializers.BooleanField(source="archive.is_sample", help_text="Invented data.")
    private = serializers.BooleanField(source="archive.is_private", help_text="A user brought it.")
    copies = CopySerializer(many=True, help_text="Other sources of the work. Not given in an item.")
    creators = serializers.ListField(child=serializers.CharField())
    subjects = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Record
        fields = (
            *("id", "title", "abstract", "creators", "subjects", "year", "venue", "doi", "url"),
            *(
                "type",
                "language",
                "archive",
                "identifier",
                "withdrawn",
                "sample",
                "private",
                "copies",
            ),
        )
        read_only_fields = fields


class FullRecordSerializer(RecordSerializer):
    dublin_core = serializers.JSONField(
        help_text="Element name to [value, language] pairs, as sent."
    )

    class Meta(RecordSerializer.Meta):
        fields = (*RecordSerializer.Meta.fields, "sets", "dublin_core")  # type: ignore[assignment]
