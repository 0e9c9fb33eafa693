"""The log of a web server, worker or scheduler: a JSON object a line, with no private text.

Addresses can hold secret links, and an exception's message can quote a query or a note. So a
request is logged by its route, an exception by its class and place, and of what a library puts
into a message only the numbers are kept.
"""

import json
import logging
import sys
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.http import HttpRequest


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            "process": record.process,
            **getattr(record, "fields", {}),
        }
        if isinstance(request := getattr(record, "request", None), HttpRequest):
            entry |= describe(request)
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            entry["error"] = type(error).__name__
            entry["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        if self.as_json:
            return json.dumps(entry, default=str)
        start = " ".join(entry.pop(name) for name in ("time", "level", "message"))
        stack = entry.pop("stack", [])
        return "\n  ".join([" ".join([start, *(f"{k}={v}" for k, v in entry.items())]), *stack])


def write_as_a_service() -> None:
    """On a terminal the same fields are written as plain lines."""
    if not settings.DEBUG:
        for handler in logging.getLogger().handlers:
            handler.setFormatter(Formatter(as_json=not sys.stderr.isatty()))


def describe(request: HttpRequest) -> dict[str, Any]:
    match = request.resolver_match
    return {"method": request.method, "route": match.route if match else None}


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] in settings.OWN_APPS:
        return record.getMessage()
    if record.name.startswith("django.security"):
        return "A suspicious request was refused."  # Its message quotes the request.
    if record.name == "django.request":
        return f"A request ended with status {getattr(record, 'status_code', 500)}."
    text = record.msg if isinstance(record.msg, str) else type(record.msg).__name__
    if isinstance(record.args, Mapping):
        return text % {name: _number(value) for name, value in record.args.items()}
    return text % tuple(map(_number, record.args)) if record.args else text


def _number(value: object) -> object:
    return value if isinstance(value, int | float) else "_"
