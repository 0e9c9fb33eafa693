from django.urls import path

from exchange.api import citations as citations_api
from exchange.api import duplicates as duplicates_api
from exchange.api import exports as exports_api
from exchange.api import imports as imports_api
from exchange.api import publishing as publishing_api
from exchange.views import citations, duplicates, exports, imports, publishing

_FOLDER, _ITEM, _RECORD = (
    "folders/<id:folder_id>/",
    "items/<id:item_id>/",
    "records/<id:record_id>/",
)
_IMPORT = "imports/<id:import_id>/"

pages = [
    path(f"{_FOLDER}publish/", publishing.publish, name="publish"),
    path("published/<slug:key>/", publishing.published, name="published"),
    path("published/<slug:key>/feed.atom", publishing.published_feed, name="published-feed"),
    path(f"{_ITEM}alert/", publishing.choose_alert, name="choose-alert"),
    path("alerts/<slug:key>/feed.atom", publishing.alert_feed, name="alert-feed"),
    path("oai", publishing.oai, name="oai"),
    path("opensearch.xml", publishing.opensearch, name="opensearch"),
    path(f"{_FOLDER}import/", imports.bring, name="bring"),
    path(f"{_FOLDER}type-in/", imports.type_in, name="type-in"),
    path(f"{_ITEM}description/", imports.correct, name="correct"),
    path(_IMPORT, imports.report, name="import"),
    path(f"{_IMPORT}proceed/", imports.proceed, name="proceed"),
    path(f"{_IMPORT}undo/", imports.undo, name="undo-import"),
    path("admin/files/", imports.archives, name="file-archives"),
    path("admin/files/<id:archive_id>/remove/", imports.remove_archive, name="remove-file-archive"),
    path(f"{_FOLDER}bibliography/", exports.folder, name="bibliography"),
    path(f"{_FOLDER}bib-link/", exports.choose_link, name="bib-link"),
    path("bib/<slug:key>/references.bib", exports.bib, name="bib"),
    path(f"{_RECORD}citations/", citations.cite_record, name="cite-record"),
    path(f"{_ITEM}citations/", citations.cite_item, name="cite-item"),
    path(f"{_FOLDER}citations/", citations.cite_folder, name="cite-folder"),
    path("settings/citation-styles/", citations.manage_styles, name="citation-styles"),
    path(f"{_FOLDER}duplicates/", duplicates.folder, name="folder-duplicates"),
    path("admin/duplicates/", duplicates.catalogue, name="duplicates"),
    path(f"{_RECORD}separate/", duplicates.separate, name="separate"),
]

routes = [
    path(f"{_FOLDER}publication/", publishing_api.FolderPublication.as_view()),
    path(f"{_ITEM}alert/", publishing_api.ItemAlert.as_view()),
    path(f"{_FOLDER}imports/", imports_api.FolderImports.as_view()),
    path(f"{_FOLDER}identifiers/", imports_api.FolderIdentifiers.as_view()),
    path(f"{_FOLDER}records/", imports_api.TypedRecords.as_view()),
    path(f"{_ITEM}description/", imports_api.ItemDescription.as_view()),
    path("imports/", imports_api.Imports.as_view()),
    path(_IMPORT, imports_api.OneImport.as_view()),
    path(f"{_IMPORT}lines/", imports_api.Lines.as_view()),
    path(f"{_FOLDER}bibliography/", exports_api.FolderBibliography.as_view()),
    path(f"{_FOLDER}bib-link/", exports_api.FolderBibLink.as_view()),
    path(f"{_RECORD}citations/", citations_api.RecordCitations.as_view()),
    path(f"{_ITEM}citations/", citations_api.ItemCitations.as_view()),
    path(f"{_FOLDER}citations/", citations_api.FolderCitations.as_view()),
    path("citation-styles/", citations_api.CitationStyles.as_view()),
    path("citation-styles/<slug:style_name>/", citations_api.OneCitationStyle.as_view()),
    path("duplicates/", duplicates_api.Duplicates.as_view()),
    path(f"{_FOLDER}duplicates/", duplicates_api.FolderDuplicates.as_view()),
    path(f"{_FOLDER}duplicates/<id:pair_id>/", duplicates_api.FolderDecision.as_view()),
]
