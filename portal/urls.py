from django.urls import path

from portal.api import catalogue as catalogue_api
from portal.api import own as own_api
from portal.views import catalogue, collections, overview, own_data

pages = [
    path("", overview.home, name="home"),
    path("healthz", overview.healthz),
    path("people/<id:user_id>/", overview.person, name="person"),
    path("admin/", overview.welcome, name="welcome"),
    path("admin/sample/load/", overview.load_sample, name="load-sample"),
    path("admin/sample/remove/", overview.remove_sample, name="remove-sample"),
    path("search/", catalogue.search, name="search"),
    path("search/export/", catalogue.export, name="export-search"),
    path("search/facets/", catalogue.search_facets, name="facets"),
    path("search/advanced/", catalogue.advanced, name="advanced"),
    path("search/complete/", catalogue.complete, name="complete"),
    path("search/hints/", catalogue.hints, name="search-hints"),
    path("search/folders/", catalogue.search_folders, name="search-folders"),
    path("browse/<slug:by>/", catalogue.browse, name="browse"),
    path("records/<id:record_id>/", catalogue.record, name="record"),
    path("collections/", collections.listing, name="collections"),
    path("collections/new/", collections.edit, name="new-collection"),
    path("collections/<id:collection_id>/", collections.edit, name="edit-collection"),
    path("collections/<id:collection_id>/delete/", collections.delete, name="delete-collection"),
    path("folders/<id:folder_id>/export/", own_data.export_folder, name="export-folder"),
    path("settings/data/", own_data.own_data, name="own-data"),
    path("settings/data/export/", own_data.export_account, name="export-account"),
]

routes = [
    path("records/", catalogue_api.Records.as_view()),
    path("records/<id:record_id>/", catalogue_api.OneRecord.as_view()),
    path("records/export/", catalogue_api.SearchExport.as_view()),
    path("browse/", catalogue_api.Browse.as_view()),
    path("completions/", catalogue_api.Completions.as_view()),
    path("collections/", catalogue_api.Collections.as_view()),
    path("collections/<id:collection_id>/", catalogue_api.OneCollection.as_view()),
    path("search/", own_api.OwnSearch.as_view()),
    path("people/<id:user_id>/", own_api.OnePerson.as_view()),
    path("folders/<id:folder_id>/export/", own_api.FolderExport.as_view()),
    path("me/export/", own_api.AccountExport.as_view()),
    path("me/deletion/", own_api.AccountDeletion.as_view()),
    path("sample/", own_api.Sample.as_view()),
]
