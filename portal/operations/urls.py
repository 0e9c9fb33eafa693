from django.urls import URLPattern, path

from portal.operations import views

pages = [
    path("admin/operations/", views.overview, name="operations"),
    path("admin/operations/retry/", views.retry, name="retry-jobs"),
    path("admin/operations/backup/", views.back_up, name="back-up-now"),
    path("metrics", views.metrics),
]

routes: list[URLPattern] = []
