from django.urls import path

from activity import api, views

pages = [
    path("folders/<id:folder_id>/history/", views.history, name="history"),
    path("folders/<id:folder_id>/catch-up/", views.catch_up, name="catch-up"),
    path("settings/report/", views.report_settings, name="report-settings"),
    path("unsubscribe/<str:key>/", views.unsubscribe, name="unsubscribe"),
]

routes = [
    path("feed/", api.Feed.as_view()),
    path("folders/<id:folder_id>/history/", api.History.as_view()),
    path("folders/<id:folder_id>/news/", api.FolderNews.as_view()),
    path("me/report/", api.Report.as_view()),
]
