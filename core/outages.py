"""Classifies errors of the database, the disk and S3 as transient or permanent."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext

from core.errors import Unavailable

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TRANSIENT_SQLITE_CODES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PROTOCOL,
)
# Connection, transaction rollback, insufficient resources, lock timeout, shutdown, system error.
_TRANSIENT_SQLSTATE_PREFIXES = ("08", "40", "53", "55P03", "57", "58")
_TRANSIENT_S3_CODES = ("RequestTimeout", "OperationAborted")  # Their statuses are 400 and 409.


def explain(error: BaseException) -> Unavailable | None:
    """Return a message for users if `error` is transient, or None if a retry cannot help."""
    if isinstance(error, Unavailable):
        return error
    if isinstance(error, OperationalError | InterfaceError) and _is_database_outage(error):
        return Unavailable(
            gettext("The database is unavailable at the moment. Try again in a minute.")
        )
    if isinstance(error, OSError) and error.errno in _DISK_FULL:
        return Unavailable(
            gettext("The portal's disk is full, so nothing was saved. Tell its admin.")
        )
    if _is_s3_outage(error):
        return Unavailable(
            gettext("The file store is unavailable at the moment. Try again in a minute.")
        )
    return None


def _is_database_outage(error: Exception) -> bool:
    cause = error.__cause__
    if isinstance(cause, sqlite3.Error):  # SQLite raises OperationalError for invalid SQL too.
        return getattr(cause, "sqlite_errorcode", 0) & 0xFF in _TRANSIENT_SQLITE_CODES
    sqlstate = getattr(cause, "pgcode", None)  # None if the connection failed.
    return not sqlstate or sqlstate.startswith(_TRANSIENT_SQLSTATE_PREFIXES)


def _is_s3_outage(error: BaseException) -> bool:
    if not type(error).__module__.startswith(("botocore.", "boto3.", "s3transfer.")):
        return False
    from botocore import exceptions  # Slow to import.

    if isinstance(error, exceptions.ClientError):
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        code = error.response.get("Error", {}).get("Code")
        return status in (408, 429, 500, 502, 503, 504) or code in _TRANSIENT_S3_CODES
    if type(error).__name__ == "RetriesExceededError":  # Raised only for broken transfers.
        return True
    network_errors = (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
    )
    return isinstance(error, network_errors) and not _is_certificate_error(error)


def _is_certificate_error(error: BaseException) -> bool:
    return "CERTIFICATE_VERIFY_FAILED" in str(error)
