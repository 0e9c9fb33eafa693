from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.services import require_admin
from accounts.web import Endpoint
from mining import exports, library, own_searches, runs, suggesting
from mining.hidden_terms import HiddenTermFilter
from mining.serializers import (
    AtThreshold,
    AuthoritySerializer,
    AuthorityUpload,
    ExpansionQuery,
    ExpansionSerializer,
    ExportQuery,
    HiddenTermSerializer,
    LoggingChoice,
    LogSerializer,
    LogUpload,
    MiningRunSerializer,
    NewHiddenTerm,
    NewRun,
    RunChange,
    VocabularyName,
    VocabularySerializer,
)


class Expansions(Endpoint):
    @extend_schema(tags=["records"], parameters=[ExpansionQuery], responses=ExpansionSerializer)
    def get(self, request: Request) -> Response:
        """Terms that people search for together with these, from the published mining run."""
        asked, run = ExpansionQuery.parse(request.query_params), suggesting.published()
        found = (
            suggesting.suggest(run, asked["q"], min(asked["limit"], suggesting.KEPT)) if run else []
        )
        results = [suggestion._asdict() for suggestion in found]
        return Response({"results": results, "next": None, "sample": bool(run and run.is_sample)})


@extend_schema(tags=["me"], request=LoggingChoice, responses=LoggingChoice)
class OwnLogging(Endpoint):
    def get(self, request: Request) -> Response:
        """Whether the caller keeps their searches out of the portal's log."""
        return Response({"opt_out": own_searches.has_opted_out(self.actor)})

    def put(self, request: Request) -> Response:
        """Opting out also deletes the searches that were logged."""
        own_searches.choose(self.actor, **LoggingChoice.parse(request.data))
        return self.get(request)


@extend_schema(tags=["mining"])
class MiningEndpoint(Endpoint):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if request.method in self.allowed_methods:
            require_admin(self.actor)


class Logs(MiningEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=LogSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The loaded logs, the latest first. All of `mining/` is for admins."""
        return self.listing(library.logs(self.actor), LogSerializer)

    @extend_schema(request=LogUpload, responses={202: LogSerializer})
    def post(self, request: Request) -> Response:
        """Upload a log. It is deleted once it has been parsed."""
        log = library.upload_log(self.actor, **LogUpload.parse(request.data))
        return Response(LogSerializer(log).data, 202)


class OneLog(MiningEndpoint):
    @extend_schema(responses=LogSerializer)
    def get(self, request: Request, log_id: int) -> Response:
        """A log's progress and report."""
        return Response(LogSerializer(get_object_or_404(library.logs(self.actor), pk=log_id)).data)

    @extend_schema(responses={202: None, 204: None})
    def delete(self, request: Request, log_id: int) -> Response:
        """Delete its searches. For a large log the answer is 202, and a worker goes on."""
        return Response(status=204 if library.remove_log(self.actor, log_id) else 202)


class Authorities(MiningEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=AuthoritySerializer(many=True))
    def get(self, request: Request) -> Response:
        """The authority files."""
        return self.listing(library.authorities(self.actor), AuthoritySerializer)

    @extend_schema(request=AuthorityUpload, responses={202: AuthoritySerializer})
    def post(self, request: Request) -> Response:
        """Upload a list of headings, MARC 21 or UNIMARC authorities, or SKOS."""
        authority = library.upload_authority(self.actor, **AuthorityUpload.parse(request.data))
        return Response(AuthoritySerializer(authority).data, 202)


class Runs(MiningEndpoint):
    @extend_schema(responses=MiningRunSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The runs, the latest first."""
        return self.listing(runs.runs(self.actor), MiningRunSerializer)

    @extend_schema(request=NewRun, responses={202: MiningRunSerializer})
    def post(self, request: Request) -> Response:
        """Start a run."""
        return Response(
            MiningRunSerializer(runs.start(self.actor, **NewRun.parse(request.data))).data, 202
        )


class OneRun(MiningEndpoint):
    @extend_schema(responses=MiningRunSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        """A run's progress and findings."""
        return Response(MiningRunSerializer(runs.run(self.actor, run_id)).data)

    @extend_schema(request=RunChange, responses=MiningRunSerializer)
    def patch(self, request: Request, run_id: int) -> Response:
        """Publish it, or choose its threshold or its method of expansion."""
        changed = runs.change(self.actor, run_id, **RunChange.parse(request.data))
        return Response(MiningRunSerializer(changed).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, run_id: int) -> Response:
        """Delete it."""
        runs.delete_run(self.actor, run_id)
        return Response(status=204)


class Vocabularies(MiningEndpoint):
    @extend_schema(parameters=[AtThreshold], responses=VocabularySerializer(many=True))
    def get(self, request: Request, run_id: int) -> Response:
        """A run's communities, those with the most sessions first."""
        found = runs.vocabularies(
            runs.finished(self.actor, run_id), **AtThreshold.parse(request.query_params)
        )
        shown = HiddenTermFilter().filter_vocabularies(self.paginate_queryset(found) or [])
        return self.get_paginated_response(VocabularySerializer(shown, many=True).data)


class Export(MiningEndpoint):
    @extend_schema(parameters=[ExportQuery], responses=OpenApiTypes.BINARY)
    def get(self, request: Request, run_id: int) -> HttpResponseBase:
        """A run's communities as CSV, GraphML or a Solr synonyms file."""
        return exports.download(
            runs.finished(self.actor, run_id), **ExportQuery.parse(request.query_params)
        )


class OneVocabulary(MiningEndpoint):
    @extend_schema(request=VocabularyName, responses=VocabularySerializer)
    def patch(self, request: Request, vocabulary_id: int) -> Response:
        """Name a community."""
        named = runs.rename(self.actor, vocabulary_id, **VocabularyName.parse(request.data))
        return Response(VocabularySerializer(named).data)

    @extend_schema(request=None, responses={201: VocabularySerializer})
    def post(self, request: Request, vocabulary_id: int) -> Response:
        """Make an open community of the portal, with a saved search for its terms."""
        runs.get_or_create_community(self.actor, vocabulary_id)
        return Response(VocabularySerializer(runs.vocabulary(self.actor, vocabulary_id)).data, 201)


class HiddenTerms(MiningEndpoint):
    @extend_schema(responses=HiddenTermSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The terms that are never shown or suggested."""
        return self.listing(runs.hidden_terms(self.actor), HiddenTermSerializer)

    @extend_schema(request=NewHiddenTerm, responses={201: HiddenTermSerializer})
    def post(self, request: Request) -> Response:
        """Hide a term."""
        return Response(
            HiddenTermSerializer(runs.hide(self.actor, **NewHiddenTerm.parse(request.data))).data,
            201,
        )


class OneHiddenTerm(MiningEndpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, term_id: int) -> Response:
        """Show it again."""
        runs.unhide_term(self.actor, term_id)
        return Response(status=204)
