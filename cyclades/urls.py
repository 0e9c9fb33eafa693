from importlib import import_module

from django.urls import include, path, register_converter
from drf_spectacular.views import SpectacularAPIView

from core.api_views import Docs
from core.web import IdConverter

register_converter(IdConverter, "id")

# Each app lists its `pages` and its API `routes`.
_APPS = [
    import_module(f"{app}.urls")
    for app in (
        "accounts",
        "harvest",
        "folders",
        "activity",
        "communities",
        "exchange",
        "mining",
        "recommend",
        "portal",
        "portal.operations",
    )
]

_api = [
    *(route for app in _APPS for route in app.routes),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", Docs.as_view(), name="api-docs"),
]

urlpatterns = [*(page for app in _APPS for page in app.pages), path("api/v1/", include(_api))]

handler404 = "core.web.not_found"
handler500 = "core.web.server_error"
