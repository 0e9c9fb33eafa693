from django.urls import path

from mining import api, views

_RUN, _VOCABULARY = "mining/runs/<id:run_id>/", "mining/vocabularies/<id:vocabulary_id>/"

pages = [
    path("admin/mining/", views.overview, name="mining"),
    path("admin/mining/logs/", views.logs, name="logs"),
    path("admin/mining/logs/<id:log_id>/delete/", views.delete_log, name="delete-log"),
    path("admin/mining/settings/", views.options, name="mining-options"),
    path("admin/mining/authorities/", views.add_authority, name="add-authority"),
    path(
        "admin/mining/authorities/<id:authority_id>/delete/",
        views.delete_authority,
        name="delete-authority",
    ),
    path("admin/mining/hidden-terms/", views.hide_term, name="hide-term"),
    path("admin/mining/hidden-terms/<id:term_id>/delete/", views.show_term, name="show-term"),
    path(f"admin/{_RUN}", views.run, name="mining-run"),
    path(f"admin/{_RUN}change/", views.change_run, name="change-run"),
    path(f"admin/{_RUN}delete/", views.delete_run, name="delete-run"),
    path(f"admin/{_RUN}export/", views.export, name="export-run"),
    path(f"admin/{_VOCABULARY}", views.vocabulary, name="vocabulary"),
    path(f"admin/{_VOCABULARY}community/", views.found_community, name="found-community"),
    path("settings/search-log/", views.choose_logging, name="choose-logging"),
]

routes = [
    path("expansions/", api.Expansions.as_view()),
    path("me/search-log/", api.OwnLogging.as_view()),
    path("mining/logs/", api.Logs.as_view()),
    path("mining/logs/<id:log_id>/", api.OneLog.as_view()),
    path("mining/authorities/", api.Authorities.as_view()),
    path("mining/hidden-terms/", api.HiddenTerms.as_view()),
    path("mining/hidden-terms/<id:term_id>/", api.OneHiddenTerm.as_view()),
    path("mining/runs/", api.Runs.as_view()),
    path(_RUN, api.OneRun.as_view()),
    path(f"{_RUN}vocabularies/", api.Vocabularies.as_view()),
    path(f"{_RUN}export/", api.Export.as_view()),
    path(_VOCABULARY, api.OneVocabulary.as_view()),
]
