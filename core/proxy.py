from collections.abc import Callable

from django.http import HttpRequest, HttpResponse


def assume_https(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: with an https address, a request came over TLS unless the proxy says otherwise.

    A proxy that sends no such header would else be redirected for ever, as would health checks.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return get_response(request)

    return middleware
