"""Requests to OpenSearch. Its address is the operator's, so it may be an internal one."""

import logging
import os
from functools import lru_cache
from typing import Any

import orjson
import requests
from django.conf import settings
from django.utils.translation import gettext, gettext_lazy

from core.errors import Refused, Unavailable
from search.engines.contract import Position, database_mark, require_complete
from search.errors import SearchBackendError

logger = logging.getLogger(__name__)

CONNECT_SECONDS, SEARCH_SECONDS, WRITE_SECONDS = 2, 10, 120
# 404 is a write to an index that was deleted, which the next writer creates again.
TRANSIENT_STATUSES = (404, 408, 409, 429)
MAX_REASON_LENGTH = 300
DOWN = gettext_lazy(
    "Search is unavailable at the moment. Your folders still work. Try again in a minute."
)


def alias() -> str:
    """Named after the database, so that installs on one cluster never share an index."""
    return f"{settings.OPENSEARCH_PREFIX}-{database_mark():x}"


def call(method: str, path: str, body: Any = None, seconds: float = WRITE_SECONDS) -> Any:
    """The decoded reply, or None if there is no such index or document."""
    is_lines = isinstance(body, bytes)
    try:
        reply = _session(os.getpid()).request(
            method,
            f"{settings.OPENSEARCH_URL}/{path}",
            data=body if is_lines or body is None else orjson.dumps(body),
            headers={"Content-Type": f"application/{'x-ndjson' if is_lines else 'json'}"},
            timeout=(CONNECT_SECONDS, seconds),
            verify=settings.OPENSEARCH_CA or True,
            allow_redirects=False,
        )
    except requests.RequestException as error:
        logger.warning("OpenSearch cannot be reached: %s", type(error).__name__)
        raise Unavailable(DOWN) from None
    if reply.status_code == 404:
        return None
    if reply.status_code < 300:
        return orjson.loads(reply.content)
    if b"maxClauseCount" in reply.content:
        raise Refused(
            gettext("This search has too many parts. Shorten it, or choose fewer collections.")
        )
    try:
        details = orjson.loads(reply.content)["error"]
    except orjson.JSONDecodeError, KeyError, TypeError:  # A proxy or the security plugin.
        details = reply.reason
    raise create_error(reply.status_code, details, is_query="/_search" in path)


def create_error(status: int, details: Any, *, is_query: bool = False) -> Refused:
    """Unavailable if a retry can succeed, otherwise SearchBackendError with the reason."""
    if isinstance(details, dict):
        cause = (details.get("root_cause") or [details])[0]
        # The reason for a rejected query may quote it, and errors of jobs are shown to admins.
        is_private = is_query and status == 400
        details = cause.get("type") if is_private else f"{cause.get('type')}: {cause.get('reason')}"
    reason = str(details)[:MAX_REASON_LENGTH]
    if status >= 500 or status in TRANSIENT_STATUSES:
        logger.warning("OpenSearch answered with status %s", status)
        return Unavailable(DOWN)
    logger.error("OpenSearch rejected a request with status %s: %s", status, reason)
    if status in (401, 403):
        advice = gettext("An admin must check the user in OPENSEARCH_URL and its permissions.")
    else:
        advice = gettext("An admin must check OPENSEARCH_URL and OpenSearch's log.")
    message = gettext("OpenSearch rejected the request with status %(status)s (%(reason)s).")
    return SearchBackendError(f"{message % {'status': status, 'reason': reason}} {advice}")


def search(body: dict[str, Any]) -> dict[str, Any]:
    """Without an index, an empty catalogue has no matches, and any other raises IndexRebuilding."""
    path = f"{alias()}/_search?allow_partial_search_results=false"
    found = call("POST", path, {"_source": False, **body}, SEARCH_SECONDS)
    if found is None:
        require_complete(Position())
    return found or {"hits": {"total": {"value": 0}, "hits": []}}


@lru_cache(maxsize=1)
def _session(process_id: int) -> requests.Session:
    """One for each process, since a fork must not share connections."""
    session = requests.Session()
    session.trust_env = False
    return session
