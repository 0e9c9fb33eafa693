from typing import Any

from rest_framework import serializers

from core.api import IdField, Input
from mining import exports, runs, suggesting
from mining.engine.choices import EXPANSIONS, METHODS
from mining.logs.searches import ACCESS_POINTS
from mining.logs.times import DATE_ORDERS
from mining.models import Authority, HiddenTerm, Log, Run, Vocabulary

_WORK = ("id", "state", "percent", "error", "created_at")


class ExpansionQuery(Input):
    q = serializers.CharField(default="", allow_blank=True, help_text="A term, or a query.")
    limit = serializers.IntegerField(
        min_value=1, default=5, help_text=f"At most {suggesting.KEPT} are returned."
    )


class SuggestionSerializer(serializers.Serializer[suggesting.Suggestion]):
    term = serializers.CharField()
    is_related = serializers.BooleanField(help_text="False for a term that is merely popular.")
    additional = serializers.CharField(help_text="This portal's query with the term added.")
    alternative = serializers.CharField(help_text="This portal's query for the term alone.")


class ExpansionSerializer(serializers.Serializer[None]):
    results = SuggestionSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    sample = serializers.BooleanField(help_text="They come from the invented sample log.")


class LoggingChoice(Input):
    opt_out = serializers.BooleanField()


class LogSerializer(serializers.ModelSerializer[Log]):
    databases = serializers.SerializerMethodField()

    class Meta:
        model = Log
        fields = (
            *(*_WORK, "name", "source", "format", "lines", "added", "known", "problems"),
            *("advice", "databases", "first_at", "last_at"),
        )

    def get_databases(self, log: Log) -> list[str]:
        return [name for name in log.databases if name]


class AuthorityUpload(Input):
    file = serializers.FileField()


class LogUpload(AuthorityUpload):
    encoding = serializers.CharField(required=False, max_length=40)
    date_order = serializers.ChoiceField(DATE_ORDERS, required=False)
    last_day = serializers.DateField(
        required=False, help_text="Gives the year where a log has none."
    )


class AuthoritySerializer(serializers.ModelSerializer[Authority]):
    class Meta:
        model = Authority
        fields = (*_WORK, "name", "size")


class NewRun(Input):
    databases = serializers.ListField(
        child=serializers.CharField(max_length=200, allow_blank=True),
        required=False,
        max_length=500,
        help_text="Empty text selects the searches that name no database.",
    )
    access_point = serializers.ChoiceField(ACCESS_POINTS, required=False)
    first_day = serializers.DateField(required=False)
    last_day = serializers.DateField(required=False)
    method = serializers.ChoiceField(METHODS, required=False)
    threshold = serializers.FloatField(required=False, help_text="By default, the knee.")
    min_sessions = serializers.IntegerField(required=False)
    min_size = serializers.IntegerField(required=False)
    authority = IdField(required=False)
    is_sample = serializers.BooleanField(required=False)


class RunChange(Input):
    is_published = serializers.BooleanField(required=False)
    expansion = serializers.ChoiceField(list(EXPANSIONS), required=False)
    threshold = serializers.FloatField(required=False, help_text="One of the sweep's.")


class MiningRunSerializer(serializers.ModelSerializer[Run]):
    findings = serializers.SerializerMethodField()

    class Meta:
        model = Run
        fields = (*_WORK, *{**NewRun().fields, **RunChange().fields}, "findings")

    def get_findings(self, run: Run) -> dict[str, Any]:
        shown = {name: value for name, value in run.findings.items() if name != "popular"}
        return shown and {**shown, "found_nothing": runs.get_failed_searches(run)}


class VocabularySerializer(serializers.ModelSerializer[Vocabulary]):
    class Meta:
        model = Vocabulary
        exclude = ("run", "edges")


class AtThreshold(Input):
    threshold = serializers.FloatField(
        default=None, help_text="One of the sweep's. By default, the run's."
    )


class ExportQuery(AtThreshold):
    to = serializers.ChoiceField(list(exports.FORMATS), default="csv")


class VocabularyName(Input):
    name = serializers.CharField(allow_blank=True)


class HiddenTermSerializer(serializers.ModelSerializer[HiddenTerm]):
    class Meta:
        model = HiddenTerm
        fields = ("id", "term")


class NewHiddenTerm(Input):
    term = serializers.CharField()
